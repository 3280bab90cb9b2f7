package setup

import (
	"context"
	"errors"
	"maps"
	"os"
	"strings"
	"testing"

	"pinion/pkg/base/names"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/host/hosttest"
	"pinion/pkg/kubernetes/engine"
)

func startedContainerd(t *testing.T) *host.Host {
	h := hosttest.New(t, nil)
	if err := errors.Join(Configure(h, settings.Defaults(), names.Containerd), h.MarkFresh(service(engine.Named(names.Containerd).Traits()))); err != nil {
		t.Fatal(err)
	}
	return h
}

func TestContainerdIsNotRestartedOnFilesThatItRefuses(t *testing.T) {
	h := startedContainerd(t)
	before := hosttest.Files(t, h)
	h.Exec = func(_ context.Context, c host.Command) (string, error) {
		if c.Argv[1] == "show" {
			return "ActiveState=active\n", nil
		} else if c.Argv[0] != "containerd" {
			t.Fatalf("ran %v", c.Argv)
		}
		return "", errors.New("failed to load conf.d/mine.toml")
	}
	if err := Configure(h, mirrored(), names.Containerd); err != nil {
		t.Fatal(err)
	}
	if _, err := Start(h, mirrored(), names.Containerd, false); err == nil || !strings.Contains(err.Error(), "mine.toml") {
		t.Errorf("got %v", err)
	}
	if _, err := h.EndTrials(); err != nil || !maps.Equal(before, hosttest.Files(t, h)) {
		t.Errorf("the files are %v (%v)", hosttest.Files(t, h), err)
	}
}

func TestAnEngineRestartsWhenAnEditByHandIsUndone(t *testing.T) {
	h := startedContainerd(t)
	if err := errors.Join(os.WriteFile(h.Path("/etc/containerd/config.toml"), []byte("version = 3"), 0o644), Configure(h, settings.Defaults(), names.Containerd)); err != nil {
		t.Fatal(err)
	}
	if stale, err := h.Stale(service(engine.Named(names.Containerd).Traits())); !stale {
		t.Errorf("no restart is owed (%v)", err)
	}
}
