package docker

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"pinion/pkg/config/settings"
	"pinion/pkg/config/settings/settingstest"
	"pinion/pkg/host"
	"pinion/pkg/host/hosttest"
)

func TestAReloadThatDockerIgnoresIsNoticed(t *testing.T) {
	h, s := hosttest.New(t, nil), settings.Defaults()
	s.RegistryHost, s.RegistryInsecure = "mirror.example:5000/k8s", true
	s.DockerRegistryMirrors, s.DockerInsecureRegistries = []string{"https://hub.example"}, []string{"10.1.2.3/8"}
	if err := (Driver{}).Configure(h.As("engine-docker"), s); err != nil {
		t.Fatal(err)
	}
	const info = `{"Mirrors": ["https://hub.example/"], "InsecureRegistryCIDRs": ["10.0.0.0/8"], "IndexConfigs": {"mirror.example:5000": {"Secure": false}}}`
	for lost, follows := range map[string]bool{"nothing": true, "hub.example": false, "10.0.0.0": false, "mirror.example": false} {
		h.Exec = func(context.Context, host.Command) (string, error) {
			return strings.ReplaceAll(info, lost, "other"), nil
		}
		if err := followsItsFile(h); (err == nil) != follows {
			t.Errorf("without %s: %v", lost, err)
		}
	}
}

func TestOtherLogOptionsWaitForADrainAndRestartDockerOnce(t *testing.T) {
	h, restarts := hosttest.New(t, nil).As("engine-docker"), 0
	h.Exec = func(_ context.Context, c host.Command) (string, error) {
		if strings.Join(c.Argv, " ") == "systemctl restart "+daemonUnit {
			restarts++
		}
		return map[bool]string{true: "systemd", false: "LoadState=loaded\nActiveState=active\nUnitFileState=enabled"}[c.Argv[0] == "docker"], nil
	}
	rotating := map[string]any{"docker_log_opts": "--log-opt max-size=50m --log-opt=max-file=5"}
	for i, step := range []struct {
		variables map[string]any
		drained   bool
		want      string
	}{
		{nil, false, "0 pending, 0 restarts, rotates: false"}, {rotating, false, "1 pending, 0 restarts, rotates: true"},
		{rotating, true, "0 pending, 1 restarts, rotates: true"}, {rotating, true, "0 pending, 1 restarts, rotates: true"},
		{nil, true, "0 pending, 2 restarts, rotates: false"},
	} {
		err := Driver{}.Configure(h, settingstest.Host(t, step.variables))
		pending, startErr := Driver{}.StartDaemon(h, step.drained)
		got := fmt.Sprintf("%d pending, %d restarts, rotates: %v", len(pending), restarts, strings.Contains(h.Text(configFile), `"max-size": "50m"`))
		if err != nil || startErr != nil || got != step.want {
			t.Errorf("step %d: got %s (%v, %v), want %s", i, got, err, startErr, step.want)
		}
	}
}
