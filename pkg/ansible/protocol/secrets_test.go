package protocol

import (
	"bytes"
	"strings"
	"testing"

	"pinion/pkg/host"
	"pinion/pkg/host/hosttest"
)

func TestNoDiffShowsASecret(t *testing.T) {
	const config = "[registry.configs.site]\n  password = \"hunter2\"\n  odd_name = \"hunter2\"\n"
	edit := func(after string) func(*host.Host) error {
		return func(h *host.Host) error { _, err := h.EditFile("/file", []byte(after)); return err }
	}
	write := func(after string) func(*host.Host) error {
		return func(h *host.Host) error { _, err := h.WriteFile("/file", []byte(after), 0o644); return err }
	}
	for name, c := range map[string]struct {
		before string
		change func(*host.Host) error
	}{
		"an edit of another's file":     {config + "runtime = \"runc\"\n", edit(config + "runtime = \"shown\"\n")},
		"another's file replaced":       {config, write("shown")},
		"JSON that is laid out anew":    {`{"a":"hunter2","b":1}`, edit("{\n  \"a\": \"hunter2\",\n  \"b\": \"shown\"\n}\n")},
		"a token in a generated file":   {"", edit("{\n\"name\": \"shown\",\n\"k8s_auth_token\": \"hunter2\"\n}")},
		"a login in an address":         {"", write("mirror: https://ada:hunter2@shown.example")},
		"a flag":                        {"", write("shown --client-secret=hunter2")},
		"a name with its value below":   {"", write("env:\n- name: ETCD_PASSWORD\n  value: hunter2\n- name: MTU\n  value: shown\n")},
		"a block":                       {"", write("data:\n  password: |\n    hunter2\n  mtu: shown\n")},
		"JSON inside a string":          {"", write(`shown: "{\"token\": \"hunter2\"}"`)},
		"a private key under any label": {"", write("shown: |\n  -----BEGIN EC PRIVATE KEY-----\n  hunter2\n  -----END EC PRIVATE KEY-----\n")},
	} {
		t.Run(name, func(t *testing.T) {
			set := Set{Define(Spec{Name: "change"}, func(call *Call, _ None) (None, error) {
				h := hosttest.New(t, map[bool]map[string]string{true: {"/file": c.before}}[c.before != ""])
				h.Log = call.Log
				return None{}, c.change(h)
			})}
			var out bytes.Buffer
			set.Main([]string{"change", "-"}, strings.NewReader(`{"_ansible_diff": true}`), &out)
			if got := out.String(); strings.Contains(got, "hunter2") || !strings.Contains(got, "shown") {
				t.Error(got)
			}
		})
	}
}
