{{- define "metadata" }}
metadata:
  name: pinion-networks
  labels:
    app: multus
    app.kubernetes.io/managed-by: pinion
{{- end -}}
apiVersion: v1
kind: ConfigMap
{{- template "metadata" }}
  namespace: kube-system
data:
  isolation: Networks are isolated by namespace. multus_namespace_isolation turns that off.
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
{{- template "metadata" }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      # An annotation can be edited, and the pod's next sandbox would follow it.
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE, UPDATE]}
  matchConditions:
    - name: has-annotations
      expression: has(object.metadata.annotations)
  variables:
    - name: openNamespaces
      expression: |-
        [request.namespace{{ range .Global }}, '{{ . }}'{{ end }}]
    - name: shared
      expression: |-
        {{ toRawJson .Shared }}
{{- range .Annotations }}
    - name: {{ .Name }}
      expression: >-
        '{{ .Key }}' in object.metadata.annotations && !(oldObject != null && has(oldObject.metadata.annotations) &&
        '{{ .Key }}' in oldObject.metadata.annotations && oldObject.metadata.annotations['{{ .Key }}'] == object.metadata.annotations['{{ .Key }}'])
        ? string(object.metadata.annotations['{{ .Key }}']) : ''
    # Each entry becomes its keys that have text, as [key, value]. A key that is not plain ASCII becomes "?".
    - name: {{ .Name }}Entries
      expression: >-
        !variables.{{ .Name }}.matches(r'[\[{"]')
        ? variables.{{ .Name }}.split(',').map(item, (item.contains('/') ? item : '/' + item).split('/'))
        .map(parts, [['namespace', parts[0].trim()], ['name', parts[1].split('@')[0].trim()]])
        : !variables.{{ .Name }}.matches(r'^\s*\[(?:{{ $.Object }}|[\s,])*\]\s*$') ? [[['?', '']]]
        : variables.{{ .Name }}.findAll(r'{{ $.Object }}').map(entry,
        entry.substring(1).findAll(r'{{ $.Text }}(?:\s*:\s*{{ $.Text }})?|{{ $.Object }}').filter(member, member.matches(r'^{{ $.Text }}\s*:'))
        .map(member, member.matches(r'^"[ !#-\[\]-~]*"') ? [member.split('"')[1].lowerAscii(), member.split('"')[3]] : ['?', '']))
{{- end }}
  validations:
{{- range .Annotations }}
    # Multus takes the last of two equal keys. Here each must pass.
    - expression: >-
        variables.{{ .Name }} == '' || variables.{{ .Name }}Entries.all(entry, entry.all(member, member[0] != '?') &&
        (entry.exists(member, member[0] == 'namespace') ? entry.filter(member, member[0] == 'namespace').map(member, member[1]) : [''])
        .map(given, given == '' ? {{ .Namespace }} : given).all(space, space in variables.openNamespaces ||
        entry.all(member, member[0] != 'name' || space + '/' + member[1] in variables.shared)))
      reason: Forbidden
      message: >-
        the annotation {{ .Key }} cannot be read, or names a network of another namespace that is not shared.
        To open one, give it shared: true in multus_networks, or list its namespace in multus_global_namespaces
{{- end }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
{{- template "metadata" }}
spec:
  policyName: pinion-networks
  validationActions: [Deny]
