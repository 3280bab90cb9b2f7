package multus

import (
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"pinion/pkg/base/change"
	"pinion/pkg/base/names"
	"pinion/pkg/config/settings/settingstest"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/engine"
	"pinion/pkg/network/multusnode"
)

func TestEachVariableShapesTheClustersObjects(t *testing.T) {
	objects := func(vars map[string]any) string {
		s := settingstest.Host(t, vars)
		report := multusnode.Describe(host.New(t.Context(), t.TempDir(), &change.Log{}), s, engine.Planned(names.CRIO))
		r := Request{Settings: &s.Cluster, Reports: map[string]*multusnode.Report{"w1": &report}}
		spec, err := r.Spec(names.CRIO, nil, false)
		must(t, err)
		whereabouts, err := renderWhereabouts(r.whereaboutsImage(nil), s.WhereaboutsReconcileSchedule, nil, false)
		must(t, err)
		isolation, err := renderIsolation(s.Multus)
		must(t, err)
		text, err := yaml.Marshal([]any{rendered(t, spec).Spec, whereabouts, isolation})
		must(t, err)
		return string(text)
	}
	plain := objects(nil)
	for _, tc := range []struct {
		variable string
		value    any
		want     string
	}{
		{"multus_mode", "thick", "multus-daemon"},
		{"multus_version", "4.1.3", "multus-cni:v4.1.3"},
		{"multus_image_repo", "r.example/m", "image: r.example/m:v"},
		{"multus_cni_bin_dir", "/in/bin", "--cni-bin-dir=/in/bin"},
		{"multus_cni_bin_dir_host", "/usr/libexec/cni", "path: /usr/libexec/cni"},
		{"multus_cni_run_dir", "/in/run", "mountPath: /in/run"},
		{"multus_cni_run_dir_host", "/var/run/own", "path: /run/own"},
		{"multus_daemonset_patch", map[string]any{"spec": map[string]any{"minReadySeconds": 9}}, "minReadySeconds: 9"},
		{"multus_global_namespaces", []string{"open-to-all"}, "open-to-all"},
		{"whereabouts_version", "0.9.1", "whereabouts:v0.9.1"},
		{"whereabouts_reconcile_schedule", "7 3 * * *", "schedule: 7 3 * * *"},
	} {
		if got := objects(map[string]any{tc.variable: tc.value}); !strings.Contains(got, tc.want) || strings.Contains(plain, tc.want) {
			t.Errorf("%s does not bring %s", tc.variable, tc.want)
		}
	}
}

func TestARunningWhereaboutsKeepsItsVersionUnlessOneIsNamed(t *testing.T) {
	objects, err := renderWhereabouts("whereabouts:v0.8.0", "", nil, false)
	must(t, err)
	for want, vars := range map[string]map[string]any{":v0.8.0": nil, ":v0.9.1": {"whereabouts_version": "0.9.1"}} {
		s := settingstest.Host(t, vars)
		if got := (Request{Settings: &s.Cluster}).whereaboutsImage(typed(t, objects[len(objects)-1])); !strings.HasSuffix(got, want) {
			t.Errorf("%v gives %s", vars, got)
		}
	}
}

// Another revision restarts the Multus pods of every existing cluster.
func TestThePodsKeepTheirRevision(t *testing.T) {
	for kind, want := range map[string]string{
		"containerd thin": "a57d87c63112a6f7", "containerd thick": "c98398010dafa70f",
		"crio thin": "f65322e3646b77ca", "crio thick": "d39e11903a312d81",
		"docker thin": "2cc9607f96472e5c", "docker thick": "bb74e5006d55fe63",
	} {
		name, mode, _ := strings.Cut(kind, " ")
		spec := DefaultSpec(name)
		spec.Mode, spec.Tag = mode, "v4.2.4"
		if got := rendered(t, spec).Spec.Template.Annotations[revisionAnnotation]; got != want {
			t.Errorf("%s: the revision is %s, and was %s", kind, got, want)
		}
	}
}
