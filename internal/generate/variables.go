package main

import (
	"bytes"
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"pinion/pkg/config/kubespray"
	"pinion/pkg/config/settings"
)

var titles = map[string]string{
	"Node": "Hosts", "Cluster": "Control plane", "Network": "Default network and kube-proxy", "Engine": "Container engine",
	"Downloads": "Versions and mirrors", "Kubelet": "kubelet", "CPUIsolation": "CPU isolation", "CPUPinning": "CPU pinning",
	"ControlPlaneTuning": "Tuning the control plane", "EtcdTuning": "Tuning etcd", "NetworkTuning": "Tuning the default network",
	"KubeProxyTuning": "Tuning kube-proxy", "EngineTuning": "Tuning the engines", "KubeletTuning": "Tuning kubelet",
	"Transport": "TLS", "Access": "Authentication and authorization", "OIDCIssuer": "OpenID Connect", "PodSecurityDefaults": "Pod Security",
	"Auditing": "Audit", "Patching": "Patches", "Care": "Unattended care", "KubeletHardening": "Hardening kubelet",
	"Families": "IPv6", "Node6": "IPv6 on each host", "KubeVIP": "kube-vip", "KubeVIPShared": "kube-vip on all control planes", "KubeVIPHost": "kube-vip on each control plane",
	"CalicoHost": "Calico on each host", "NodeLocalDNS": "Node-local DNS", "Resolver": "Resolver of each host",
	"Addons": "Add-ons", "MetricsServer": "metrics-server", "CertManager": "cert-manager", "LocalPath": "Local-path storage", "AddonImages": "Versions and images of the add-ons",
	"Images": "Images and their registries", "MultusHost": "Multus on each host", "Run": "Controls of a run",
}

const variablesIntro = `# Variables

<!-- %s -->

Set these in the inventory or with ` + "`-e`" + `. [Inventories](inventory.md) explains the groups and the accepted spellings.

The scope says which hosts must have the same value: none (host), those with the same ` + "`container_manager`" + ` (engine),
or all of them (cluster, run). A variable of the scope control plane or etcd is read on those hosts alone, and they must agree.

A variable under a heading "Tuning" leaves the component's own default while it is unset. So does one of a network or an
add-on, unless its row says otherwise. Those are read only while that network or add-on is on.
`

func variablesPage() []byte {
	page := bytes.NewBufferString(fmt.Sprintf(variablesIntro, notice))
	section := ""
	for _, v := range settings.Variables() {
		if v.Section != section {
			section = v.Section
			fmt.Fprintf(page, "\n## %s\n\n| Variable | Type | Default | Scope | Meaning |\n|---|---|---|---|---|\n", cmp.Or(titles[section], section))
		}
		fallback := v.Default
		if v.Type.Kind() == reflect.Bool {
			fallback = cmp.Or(fallback, "false")
		}
		if v.Fixed != "" {
			v.Doc += " It cannot change once the cluster is built."
		}
		fmt.Fprintf(page, "| `%s` | %s | %s | %s | %s |\n", v.Name, typeName(v), code(fallback), v.Scope, prose(v.Doc))
	}

	page.WriteString("\n## Other names\n\nThese are read too. A name with `master` or `control_plane` applies to control planes, and one with `node` to the other hosts.\n\n| Name | Sets |\n|---|---|\n")
	for _, a := range kubespray.Aliases {
		fmt.Fprintf(page, "| `%s` | `%s` |\n", a.Name, a.Variable)
	}

	page.WriteString("\n## Kubespray variables that Pinion does not honour\n\n" + foreignIntro)
	foreignTable(page, kubespray.Stops, "Adopted, but not built", "What the cluster has")
	foreignTable(page, kubespray.Ignored, "Ignored with a warning", "Why")
	return page.Bytes()
}

const foreignIntro = `A variable with values in brackets draws no word at those, and any other draws none at Kubespray's default. The settings of a feature, such as
kube-vip's, draw none while it is off. Any other variable of Kubespray's that is changed from
its default counts as adopted, but not built.
`

func foreignTable(page *bytes.Buffer, fate kubespray.Fate, title, column string) {
	fmt.Fprintf(page, "\n### %s\n\n| Variables | %s |\n|---|---|\n", title, column)
	for _, rule := range kubespray.Rules {
		if rule.Fate != fate {
			continue
		}
		var names []string
		for word := range strings.FieldsSeq(rule.Variables) {
			name, same, _ := strings.Cut(word, "=")
			same = strings.NewReplacer("|", " or ", "JINJA", "Jinja").Replace(same)
			names = append(names, strings.TrimSuffix(code(name)+" ("+same+")", " ()"))
		}
		fmt.Fprintf(page, "| %s | %s |\n", strings.Join(names, ", "), prose(rule.Reason))
	}
}

func typeName(v settings.Variable) string {
	switch v.Type {
	case reflect.TypeFor[settings.Count]():
		return "number, or map by NUMA node"
	case reflect.TypeFor[settings.CPUList]():
		return "CPU list"
	case reflect.TypeFor[settings.Duration](), reflect.TypeFor[*settings.Duration]():
		return "duration"
	}
	if len(v.Choices) > 0 {
		return code(strings.Join(v.Choices, "`, `"))
	}
	return map[string]string{"str": "text", "bool": "boolean", "int": "number", "list": "list", "dict": "map", "raw": "any"}[ansibleType(v.Type)]
}

func code(text string) string {
	if text == "" {
		return ""
	}
	return "`" + text + "`"
}

var variableName = regexp.MustCompile(`[a-z]+(_[a-z*]+)+`)

// prose marks variables' names as code, and keeps a bar from ending the table's cell.
func prose(text string) string {
	return strings.ReplaceAll(variableName.ReplaceAllString(text, "`$0`"), "|", `\|`)
}
