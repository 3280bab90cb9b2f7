package helm

import (
	"fmt"
	"strings"
	"testing"

	"pinion/pkg/addon"
	"pinion/pkg/config/settings"
)

const pod = "{apiVersion: v1, kind: Pod, metadata: {name: p%s}, spec: {containers: [{name: a, image: %s}, {name: b, image: b}]}}\n"

func chartOf(templates string) addon.Source {
	return addon.Source{Files: addon.Files{addon.ChartFile: []byte("{apiVersion: v2, name: c, version: 1.0.0}"), "templates/all.yaml": []byte("---\n" + templates)}}
}

func manifestOf(text string) addon.Source {
	return addon.Source{Files: addon.Files{"1.yaml": []byte("---\n" + text)}}
}

func rendered(t *testing.T, a addon.Addon) string {
	t.Helper()
	a.Name, a.Namespace = "web", "site"
	objects, err := Package{Addon: a}.Render(t.Context(), "1.34.3")
	if err != nil {
		return err.Error()
	}
	text, err := encode(objects)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Join(strings.Fields(text.String()), " ")
}

func TestWhatIsRendered(t *testing.T) {
	note := "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {a: %s}}"
	for want, a := range map[string]addon.Addon{
		"a: '{{ .Values }}'": {Source: manifestOf(fmt.Sprintf(note, "'{{ .Values }}'"))},
		`a: "010"`:           {Source: chartOf(fmt.Sprintf(note, "{{ .Values.a | quote }} ")), Values: addon.Map{"a": "010"}},
		"a: v20250101":       {Source: chartOf(fmt.Sprintf(note, "v{{ .Values.a }} ")), Values: addon.Map{"a": 20250101}},
		"a: v1.34.3":         {Source: chartOf(fmt.Sprintf(note, "{{ .Capabilities.KubeVersion.Version }} "))},
		"resource-policy: keep labels: pinion.io/addon: web": {Source: chartOf("{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: c}}")},
		"whenDeleted: Retain":                                {Source: chartOf("{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: c}, spec: {persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}}}")},
		"- image: a name: a - image: c name: b": {Source: manifestOf(fmt.Sprintf(pod, "", "a")),
			Patches: []settings.Patches{{"Pod/p": {"spec": addon.Map{"containers": []any{addon.Map{"name": "b", "image": "c"}}}}}}},
		`requests: cpu: "0"`: {SparesCPU: true, Source: chartOf(
			"{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: c}, spec: {template: {spec: {containers: [{name: a, image: a, resources: {limits: {cpu: 1}}}]}}}}")},
		"no Pod/q to patch": {Source: manifestOf(fmt.Sprintf(pod, "", "a")), Patches: []settings.Patches{{"Pod/q": {}}}},
		"run helm dependency build": {Source: addon.Source{Files: addon.Files{
			addon.ChartFile: []byte("{apiVersion: v2, name: c, version: 1.0.0, dependencies: [{name: db, version: 1.0.0}]}")}}},
	} {
		if got := rendered(t, a); !strings.Contains(got, want) {
			t.Errorf("want %s in %s", want, got)
		}
	}
}

func TestImagesIncludeThoseOfHooksAndNotOfTests(t *testing.T) {
	source := chartOf(fmt.Sprintf(pod+"---\n"+pod+"---\n"+pod, "", "{{ .Values.image }}",
		"1, annotations: {helm.sh/hook: pre-install}", "hook", "2, annotations: {helm.sh/hook: test}", "test"))
	images, err := Package{Addon: addon.Addon{Name: "web", Source: source, Values: addon.Map{"image": "a"}}}.Images(t.Context(), "1.34.3")
	if fmt.Sprint(images) != "[a b hook]" || err != nil {
		t.Errorf("got %v, %v", images, err)
	}
}

func TestCheckRefusesOnlyATemplateThatCouldNeverRun(t *testing.T) {
	for template, want := range map[string]string{
		"{{ if .Values.a }}": "parse error at (c/templates/all.yaml:2)",
		"{{ qoute 1 }}":      `function "qoute" not defined`,
		`{{ required "no Secret" (lookup "v1" "Secret" "a" "b").data }}`: "<nil>",
		"{{ .Values.image.tag }}": "<nil>",
	} {
		if err := (Package{Addon: addon.Addon{Name: "web", Source: chartOf(template)}}).Check(); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v", template, err)
		}
	}
}
