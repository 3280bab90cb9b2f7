package attachment

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestParse(t *testing.T) {
	for annotation, want := range map[string]string{
		``:                     `[]`,
		`[]`:                   `[]`,
		`a`:                    `[ns/a@net1]`,
		` a@eth1 , other / b `: `[ns/a@eth1 other/b@net2]`,
		`a,a`:                  `[ns/a@net1 ns/a@net2]`,
		`[{"name":"b","interfaceRequest":"eth1"},{"name":"b","interfaceRequest":"x","interface":"eth2"}]`: `[ns/b@eth1 ns/b@eth2]`,
		`[{"name":"a.b","namespace":"x","ips":["10.0.0.1/24","fd00::1"],"unknown":1}]`:                    `[x/a.b@net1]`,
	} {
		got, err := Parse(annotation, "ns")
		if err != nil || fmt.Sprint(got) != want {
			t.Errorf("Parse(%q) = %v, %v; want %s", annotation, got, err, want)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for annotation, want := range map[string]string{
		`a,`:                          "entry 2: it names no network",
		`[null]`:                      "names no network",
		`a.b`:                         "needs the JSON form",
		`a/b/c`:                       "not of the form",
		`{"name":"a"}`:                "not a JSON list",
		`a@sixteen-bytes-16`:          "not an interface name",
		`a@eth0`:                      `"eth0" is already in use`,
		`a@net2,b`:                    `"net2" is already in use`,
		`[{"name":"a","mac":"zz"}]`:   "not a hardware address",
		`[{"name":"a","ips":["10"]}]`: "not an IP address",
	} {
		if _, err := Parse(annotation, "ns"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%q) = %v; want an error with %q", annotation, err, want)
		}
	}
}

func TestMissing(t *testing.T) {
	const primary = `{"name":"cbr0","interface":"eth0","ips":["10.0.0.5"],"default":true}`
	for _, tc := range []struct {
		name, networks, status, want string
		edit                         func(*corev1.Pod)
	}{
		{name: "attached", networks: "a", status: `[` + primary + `,{"name":"ns/a","interface":"net1"}]`, want: "[]"},
		{name: "bypassed", networks: "a", want: "[ns/a@net1]"},
		{name: "one of two", networks: "a,a", status: `[` + primary + `,{"name":"ns/a","interface":"net1"}]`, want: "[ns/a@net2]"},
		{name: "vfio has no link", networks: "a,a", status: `[` + primary + `,{"name":"ns/a"},{"name":"ns/a"}]`, want: "[]"},
		{name: "same name in another namespace", networks: "x/a", status: `[` + primary + `,{"name":"ns/a","interface":"net1"}]`, want: "[x/a@net1]"},
		{
			name: "status from before a reboot", networks: "a", status: `[` + primary + `,{"name":"ns/a","interface":"net1"}]`, want: "[ns/a@net1]",
			edit: func(p *corev1.Pod) { p.Status.PodIP = "10.0.0.9" },
		},
		{name: "pending", networks: "a", want: "[]", edit: func(p *corev1.Pod) { p.Status.Phase = corev1.PodPending }},
		{name: "host network", networks: "a", want: "[]", edit: func(p *corev1.Pod) { p.Spec.HostNetwork = true }},
	} {
		t.Run(tc.name, func(t *testing.T) {
			pod := &corev1.Pod{
				ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Annotations: map[string]string{NetworksKey: tc.networks, StatusKey: tc.status}},
				Status:     corev1.PodStatus{Phase: corev1.PodRunning, PodIP: "10.0.0.5"},
			}
			if tc.edit != nil {
				tc.edit(pod)
			}
			if got, err := Missing(pod); err != nil || fmt.Sprint(got) != tc.want {
				t.Errorf("Missing = %v, %v; want %s", got, err, tc.want)
			}
		})
	}
}

func FuzzParse(f *testing.F) {
	f.Add(`a@eth1,x/b`)
	f.Add(`[{"name":"a","interface":"eth1"}]`)
	f.Fuzz(func(t *testing.T, annotation string) {
		requests, _ := Parse(annotation, "ns")
		for _, r := range requests {
			if r.Name == "" || r.Namespace == "" || ValidateInterface(r.Interface) != nil {
				t.Errorf("Parse(%q) accepted %+v", annotation, r)
			}
		}
	})
}
