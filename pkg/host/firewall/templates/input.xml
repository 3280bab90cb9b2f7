{{- define "port" }}{{ if .Numbers }}<port port="{{ .Numbers }}" protocol="{{ .Protocol }}"/>{{ else }}<protocol value="{{ .Protocol }}"/>{{ end }}{{ end -}}
<?xml version="1.0" encoding="utf-8"?>
<policy priority="-100" target="CONTINUE">
  <description>Written by Pinion: what the cluster needs of this host.</description>
  <ingress-zone name="ANY"/>
  <egress-zone name="HOST"/>
{{- range (index . 0).Public }}
  {{ template "port" . }}
{{- end }}
{{- range $f := . }}
  {{- range .PeerPorts }}
  <rule family="{{ $f.Name }}"><source ipset="pinion-{{ $f.Name }}"/>{{ template "port" . }}<accept/></rule>
  {{- end }}
  {{- range $client := .Clients }}
    {{- range $f.API }}
  <rule family="{{ $f.Name }}"><source address="{{ $client }}"/>{{ template "port" . }}<accept/></rule>
    {{- end }}
  {{- end }}
  {{- range .Pods }}
  <rule family="{{ $f.Name }}"><source address="{{ . }}"/><accept/></rule>
  {{- end }}
{{- end }}
</policy>
