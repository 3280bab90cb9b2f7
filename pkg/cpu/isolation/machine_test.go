package isolation

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pinion/pkg/base/change"
	"pinion/pkg/config/settings"
	"pinion/pkg/cpu/isolation/isolationtest"
	"pinion/pkg/cpu/isolation/verify"
	"pinion/pkg/cpu/topology"
	"pinion/pkg/cpu/topology/topologytest"
	"pinion/pkg/host"
	"pinion/pkg/host/bootloader"
	"pinion/pkg/kubernetes/feature"
)

const (
	bootEntry     = isolationtest.BootEntry
	kubeletConfig = isolationtest.KubeletConfig
)

func onNode2M(node int) string { return isolationtest.Counter("2M", node) }

// machine is a joined host with its settings.
type machine struct {
	isolationtest.Host
	settings settings.Host
	ran      []string
	log      *change.Log
}

// newMachine has the cores (0,4) (1,5) on NUMA node 0, and (2,6) (3,7) on node 1.
func newMachine(t *testing.T) *machine { return newMachineOf(t, topologytest.Server(2, 2, 2)) }

func newMachineOf(t *testing.T, cores topology.Topology) *machine {
	m := &machine{Host: isolationtest.New(t, cores)}
	m.settings.Name, m.settings.CPUPinningMode = "w1", "agent"
	m.settings.CPUIsolation = settings.CPUIsolation{
		CPUIsolationEnabled: true, CPUIsolationMethod: verify.MethodKernel, CPUIsolationLoadBalancing: true,
		CPUIsolationExclusiveCores: settings.CountOf(1),
	}
	return m
}

func (m *machine) host(check bool) *host.Host {
	m.log = &change.Log{Check: check}
	h := host.New(m.Context(), m.Root, m.log)
	h.Exec = func(_ context.Context, c host.Command) (string, error) {
		command := strings.Join(c.Argv, " ")
		switch {
		case strings.HasPrefix(command, "systemctl show") && strings.HasSuffix(command, irqbalanceUnit):
			return "ActiveState=active", nil
		case command == "systemctl daemon-reload":
			if _, cpus, ok := strings.Cut(m.Read(dropIn("system.slice")), "AllowedCPUs="); ok {
				m.Write(map[string]string{cpusetOf("system.slice"): cpus})
			}
		}
		m.ran = append(m.ran, command)
		return "", nil
	}
	return h
}

// alone is isolation on a host that pins nothing.
func alone() *Feature {
	return &Feature{BeforeNewPools: func(feature.Pass, verify.Want) error { return nil }}
}

// apply also proves that check mode foresees whether anything changes, and that a second run changes nothing.
func (m *machine) apply(window feature.Window) Status {
	m.Helper()
	var changed []bool
	var status Status
	for _, check := range []bool{true, false, false} {
		h, f := m.host(check), alone()
		result, err := f.Apply(feature.Pass{Host: h, Settings: &m.settings, Window: window})
		if status = f.Status; err == nil && result.KernelArgs != nil {
			_, err = bootloader.ApplyToRunning(h, *result.KernelArgs)
		}
		if err != nil {
			m.Fatal(err)
		}
		changed = append(changed, m.log.Changed())
	}
	if changed[0] != changed[1] || changed[2] {
		m.Fatalf("check mode, the run and the rerun changed %v: %v", changed, m.log.Entries())
	}
	return status
}

// want compares the status, written as its true flags and the number of pending changes.
func (m *machine) want(status Status, want string) {
	m.Helper()
	var words []string
	for i, set := range []bool{status.ReadyForReboot, status.Running, status.NeedsReboot, len(status.Pending) > 0} {
		if set {
			words = append(words, []string{"configured", "running", "reboot", "pending"}[i])
		}
	}
	if got := strings.Join(words, " "); got != want {
		m.Fatalf("the status is %q; want %q", got, want)
	}
}

func (m *machine) wantIn(path, text string) {
	m.Helper()
	if got := m.Read(path); !strings.Contains(got, text) {
		m.Errorf("%s lacks %q:\n%s", path, text, got)
	}
}

func (m *machine) wantWarning(text string) {
	m.Helper()
	if warnings := strings.Join(m.log.Warnings(), "\n"); !strings.Contains(warnings, text) {
		m.Errorf("no warning of %q in %q", text, warnings)
	}
}

func (m *machine) wantNoTrace() {
	m.Helper()
	for _, path := range []string{bootSettings, irqbalanceEnv, "/etc/systemd", "/var/lib/pinion/cpu-isolation.json"} {
		if _, err := os.Stat(filepath.Join(m.Root, path)); err == nil {
			m.Errorf("%s is left", path)
		}
	}
	if m.Options() != "ro" || m.Read(verify.WorkqueueMask) != "ff" {
		m.Errorf("the entry has %q and workqueues %s", m.Options(), m.Read(verify.WorkqueueMask))
	}
	m.wantIn(kubeletConfig, "cpu: 500m")
}
