<?xml version="1.0" encoding="utf-8"?>
<ipset type="hash:ip">
  <description>Written by Pinion: the cluster's hosts.</description>
  <option name="family" value="{{ eq .Name "ipv6" | ternary "inet6" "inet" }}"/>
{{- range .Peers }}
  <entry>{{ . }}</entry>
{{- end }}
</ipset>
