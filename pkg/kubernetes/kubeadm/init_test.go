package kubeadm

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pinion/pkg/host"
	"pinion/pkg/host/hosttest"
)

func TestAnInitEndsAsSoonAsAComponentRefusesAFlag(t *testing.T) {
	const log, patience = "/var/log/pods/kube-system_kube-apiserver-cp1_uid/kube-apiserver/0.log", 4 * time.Minute
	for _, c := range []struct {
		line           string
		earlier, fatal bool
	}{
		{line: "Error: unknown flag: --event-tll", fatal: true},
		{line: `Error: invalid argument "maybe" for "--profiling" flag`, fatal: true},
		{line: `E0101 00:00:00 1 run.go:72] "command failed" err="unrecognized feature gate: Typo"`, fatal: true},
		{line: "F0101 00:00:00 1 instance.go:232] Error creating leases: error creating storage factory: context deadline exceeded"},
		{line: "Error: unknown flag: --event-tll", earlier: true},
	} {
		synctest.Test(t, func(t *testing.T) {
			h, n, start := hosttest.New(t, map[string]string{log: "2026-01-01T00:00:00Z stderr F " + c.line + "\n"}), testNode(), time.Now()
			n.Settings.ControlPlane = true
			written := start.Add(map[bool]time.Duration{true: -time.Hour, false: time.Second}[c.earlier])
			if err := os.Chtimes(h.Path(log), written, written); err != nil {
				t.Fatal(err)
			}
			h.Exec = func(ctx context.Context, command host.Command) (string, error) {
				if command.Argv[0] != "kubeadm" {
					return "", nil
				}
				select {
				case <-ctx.Done():
					return "", errors.New("signal: killed")
				case <-time.After(patience):
					return "", errors.New("kubeadm has given up")
				}
			}
			err := Init(h, n, nil, nil)
			if took := time.Since(start); err == nil || !Interrupted(h) || took < patience != c.fatal {
				t.Fatalf("%+v: after %s got %v", c, took, err)
			}
			if text := err.Error(); c.fatal && (!strings.Contains(text, c.line) || !strings.Contains(text, "cp1: kube_kubeadm_apiserver_extra_args")) {
				t.Errorf("%+v: got %v", c, err)
			}
		})
	}
}
