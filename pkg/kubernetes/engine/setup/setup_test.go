package setup

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/pelletier/go-toml/v2"

	"pinion/pkg/base/names"
	"pinion/pkg/config/settings"
	"pinion/pkg/host/hosttest"
)

func mirrored() settings.Host {
	s := settings.Defaults()
	s.RegistryHost, s.RegistryInsecure = "mirror.example:5000/k8s", true
	return s
}

func TestEachEnginesConfigParsesSettlesAndComesOff(t *testing.T) {
	for _, name := range names.Engines {
		h := hosttest.New(t, map[string]string{"/etc/containerd/config.toml": "version = 2", dockerConfig: "{\n  \"debug\": true\n}\n"})
		before, second := hosttest.Files(t, h), hosttest.Again(h, false)
		if err := Configure(h, mirrored(), name); err != nil {
			t.Fatal(err)
		}
		var all string
		for path, text := range hosttest.Files(t, h) {
			if all += text; !strings.Contains(path, "systemd") && !strings.HasSuffix(path, ".json") {
				if err := toml.Unmarshal([]byte(text), new(map[string]any)); err != nil {
					t.Errorf("%s: %v", path, err)
				}
			}
		}
		if !strings.Contains(all, "mirror.example:5000/k8s/pause:3.10.1") {
			t.Errorf("%s has no pause image from the mirror", name)
		}
		if err := Configure(second, mirrored(), name); err != nil || second.Log.Changed() {
			t.Errorf("%s: the second run gave %v, %v", name, second.Log.Entries(), err)
		}
		if err := Remove(h, name); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(before, hosttest.Files(t, h)); diff != "" {
			t.Errorf("%s, after Remove:\n%s", name, diff)
		}
	}
}

func TestDockerKeepsTheOperatorsItems(t *testing.T) {
	h := hosttest.New(t, map[string]string{dockerConfig: `{"insecure-registries": ["mine:1"], "exec-opts": ["a=b", "native.cgroupdriver=cgroupfs"]}`})
	for _, step := range []struct {
		s    settings.Host
		want []any
	}{{mirrored(), []any{"mine:1", "mirror.example:5000"}}, {settings.Defaults(), []any{"mine:1"}}} {
		var got map[string]any
		if err := Configure(h, step.s, names.Docker); err != nil {
			t.Fatal(err)
		}
		if err := json.Unmarshal([]byte(h.Text(dockerConfig)), &got); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(map[string]any{"insecure-registries": step.want, "exec-opts": []any{"a=b", "native.cgroupdriver=systemd"}, "live-restore": true}, got); diff != "" {
			t.Error(diff)
		}
	}
}

func TestMirrorsKeepTheirOrder(t *testing.T) {
	text, err := hostsFile(settings.RegistryMirrors{Mirrors: []settings.Mirror{{Host: "https://z.example", SkipVerify: true}, {Host: "https://a.example"}}})
	var parsed struct{ Host map[string]registryHost }
	if err != nil || toml.Unmarshal(text, &parsed) != nil || !parsed.Host["https://z.example"].SkipVerify || len(parsed.Host) != 2 ||
		strings.Index(string(text), "z.example") > strings.Index(string(text), "a.example") {
		t.Errorf("got %v:\n%s", err, text)
	}
}
