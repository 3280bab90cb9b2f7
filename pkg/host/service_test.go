package host_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"pinion/pkg/host"
	"pinion/pkg/host/hosttest"
)

func TestAUnitThatReplacesAPackagesIsLoadedBeforeItsRestart(t *testing.T) {
	const unit = "/etc/systemd/system/containerd.service"
	h := hosttest.New(t, map[string]string{unit: "[Service]"})
	var verbs []string
	h.Exec = func(_ context.Context, c host.Command) (string, error) {
		verbs = append(verbs, c.Argv[1])
		return "LoadState=loaded\nActiveState=active\nUnitFileState=enabled\nNeedDaemonReload=no\n", nil
	}
	for range 2 {
		if err := h.EnsureService(host.Service{Unit: "containerd.service", Inputs: []string{unit}}); err != nil {
			t.Fatal(err)
		}
	}
	if want := []string{"show", "daemon-reload", "restart", "show"}; !slices.Equal(verbs, want) {
		t.Errorf("systemctl got %v, want %v", verbs, want)
	}
}

func TestContainersThatOutliveAnEngineDoNotBuryItsError(t *testing.T) {
	h := hosttest.New(t, nil)
	h.Exec = func(context.Context, host.Command) (string, error) {
		return "unsupported config version\n" + strings.Repeat("containerd.service: Unit process 12 (containerd-shim) remains running after unit stopped.\n", 100), nil
	}
	if err := h.WithJournal(errors.New("failed"), "containerd.service"); !strings.HasSuffix(err.Error(), "ends:\nunsupported config version") {
		t.Error(err)
	}
}
