<?xml version="1.0" encoding="utf-8"?>
<policy priority="-100" target="CONTINUE">
  <description>Written by Pinion: the pods' traffic.</description>
  <ingress-zone name="ANY"/>
  <egress-zone name="ANY"/>
{{- range $f := . }}
  {{- range .Pods }}
  <rule family="{{ $f.Name }}"><source address="{{ . }}"/><accept/></rule>
  <rule family="{{ $f.Name }}"><source ipset="pinion-{{ $f.Name }}"/><destination address="{{ . }}"/><accept/></rule>
  {{- end }}
  {{- range .Bridged }}
  <rule family="{{ $f.Name }}"><source address="{{ . }}"/><destination address="{{ . }}"/><accept/></rule>
  {{- end }}
{{- end }}
</policy>
