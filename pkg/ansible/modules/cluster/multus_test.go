package cluster

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
)

func TestMultusNeedsNoClusterToRenderOrCheck(t *testing.T) {
	t.Setenv("KUBECONFIG", t.TempDir()+"/missing")
	for args, want := range map[string]struct {
		changed    bool
		daemonSets int
		text       string
	}{
		`{"state": "rendered"}`: {daemonSets: 3, text: "/thin_entrypoint"},
		`{"state": "rendered", "mode": "thick", "engines": ["crio", "crio"]}`: {daemonSets: 1, text: "multus-daemon"},
		`{"state": "rendered", "engines": ["podman"]}`:                        {text: "use one of containerd, crio, docker"},
		`{"_ansible_check_mode": true}`:                                       {changed: true, daemonSets: 3},
		`{"_ansible_check_mode": true, "state": "absent"}`:                    {},
		`{}`: {text: "no cluster"},
	} {
		var out bytes.Buffer
		Modules.Main([]string{"multus", "-"}, strings.NewReader(args), &out)
		var got struct {
			Changed        bool
			Msg, Manifests string
		}
		if err := json.Unmarshal(out.Bytes(), &got); err != nil {
			t.Fatal(err)
		}
		if got.Changed != want.changed || strings.Count(got.Manifests, "\nkind: DaemonSet\n") != want.daemonSets ||
			!strings.Contains(got.Msg+got.Manifests, want.text) || want.text == "" && got.Msg != "" {
			t.Errorf("%s: changed %t, %q, and %d bytes of manifests", args, got.Changed, got.Msg, len(got.Manifests))
		}
	}
}
