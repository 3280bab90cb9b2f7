package setup

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/pelletier/go-toml/v2"

	"pinion/pkg/base/names"
	"pinion/pkg/config/settings"
	"pinion/pkg/config/settings/settingstest"
	"pinion/pkg/host/hosttest"
)

const dockerConfig = "/etc/docker/daemon.json"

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
		if !strings.Contains(all, "mirror.example:5000/k8s/pause:3.10.2") {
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

func TestTheVariablesOfRegistries(t *testing.T) {
	for variable, c := range map[string]struct {
		value              any
		engine, file, want string
	}{
		"docker_insecure_registries": {[]any{"a:1"}, names.Docker, dockerConfig, `"insecure-registries":["a:1"]`},
		"docker_registry_mirrors":    {[]any{"https://b"}, names.Docker, dockerConfig, `"registry-mirrors":["https://b"]`},
		"crio_insecure_registries":   {[]any{"c:1"}, names.CRIO, "/etc/containers/registries.conf.d/10-pinion.conf", `location="c:1"insecure=true`},
	} {
		h := hosttest.New(t, nil)
		err := Configure(h, settingstest.Host(t, map[string]any{variable: c.value, "container_manager": c.engine}), c.engine)
		if got := strings.Join(strings.Fields(h.Text(c.file)), ""); err != nil || !strings.Contains(got, c.want) {
			t.Errorf("%s gives %v and %s", variable, err, got)
		}
	}
}
