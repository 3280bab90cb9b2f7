<?xml version="1.0" encoding="utf-8"?>
<zone>
  <description>Written by Pinion: the pods. Its policies say what they may do.</description>
{{- range . }}
  <source address="{{ . }}"/>
{{- end }}
</zone>
