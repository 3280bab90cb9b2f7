package docker

import (
	"context"
	"strings"
	"testing"

	"pinion/pkg/config/settings"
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
