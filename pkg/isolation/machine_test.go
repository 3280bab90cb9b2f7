package isolation

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pinion/pkg/change"
	"pinion/pkg/cmdline"
	"pinion/pkg/cpulist"
	"pinion/pkg/host"
	"pinion/pkg/isolation/verify"
	"pinion/pkg/settings"
	"pinion/pkg/topology"
	"pinion/pkg/topology/topologytest"
)

const (
	bootEntry     = "/boot/loader/entries/linux.conf"
	kubeletConfig = "/var/lib/kubelet/config.yaml"
	total2M       = "/sys/kernel/mm/hugepages/hugepages-2048kB/nr_hugepages"
	total1G       = "/sys/kernel/mm/hugepages/hugepages-1048576kB/nr_hugepages"
)

func onNode2M(node int) string {
	return fmt.Sprintf("/sys/devices/system/node/node%d/hugepages/hugepages-2048kB/nr_hugepages", node)
}

// machine is a joined host as a file tree, with cores (0,4) (1,5) on NUMA node 0 and (2,6) (3,7) on node 1.
// The guest test in test/e2e checks against a real kernel what boot imitates here.
type machine struct {
	*testing.T
	root     string
	settings settings.Host
	boots    int
	ran      []string
	log      *change.Log
}

func newMachine(t *testing.T) *machine {
	m := &machine{T: t, root: t.TempDir()}
	m.settings.Name, m.settings.CPUPinningMode = "w1", "agent"
	m.settings.CPUIsolation = settings.CPUIsolation{
		CPUIsolationEnabled: true, CPUIsolationMethod: verify.MethodKernel, CPUIsolationLoadBalancing: true,
		CPUIsolationExclusiveCores: settings.CountOf(1),
	}
	topologytest.WriteSysfs(t, m.root, topologytest.Server(2, 2, 2))
	m.write(map[string]string{
		bootEntry:                                "linux /vmlinuz\noptions ro",
		kubeletConfig:                            "systemReserved:\n  cpu: 500m",
		"/etc/kubernetes/kubelet.conf":           "",
		"/proc/sys/kernel/osrelease":             "6.12.0",
		"/proc/meminfo":                          "MemTotal: 8388608 kB",
		"/sys/devices/system/node/node0/meminfo": "Node 0 MemTotal: 4194304 kB",
		"/sys/devices/system/node/node1/meminfo": "Node 1 MemTotal: 4194304 kB",
		cgroupRoot + "/cgroup.controllers":       "cpuset cpu",
		cpusetOf("system.slice"):                 "",
	})
	m.boot()
	return m
}

func (m *machine) write(files map[string]string) { topologytest.WriteFiles(m, m.root, files) }

func (m *machine) read(path string) string {
	data, _ := os.ReadFile(filepath.Join(m.root, path))
	return strings.TrimSpace(string(data))
}

func (m *machine) remove(path string) {
	if err := os.RemoveAll(filepath.Join(m.root, path)); err != nil {
		m.Fatal(err)
	}
}

func (m *machine) options() string {
	_, options, _ := strings.Cut(m.read(bootEntry), "options ")
	return options
}

func (m *machine) boot() { m.bootWith("BOOT_IMAGE=/vmlinuz " + m.options()) }

func (m *machine) bootWith(line string) {
	m.boots++
	files := map[string]string{
		"/proc/cmdline": line, "/proc/sys/kernel/random/boot_id": fmt.Sprint(m.boots),
		"/proc/1/status": "Cpus_allowed_list:\t0-7", "/proc/irq/default_smp_affinity": "ff", verify.WorkqueueMask: "ff",
		topology.CPUDir + "/nohz_full": "        (null)", topology.CPUDir + "/isolated": "",
		total2M: "0", total1G: "0", onNode2M(0): "0", onNode2M(1): "0",
	}
	for _, setting := range cmdline.Parse(line).Settings() {
		key, value := cmdline.Split(setting[len(setting)-1])
		cpus, _ := cpulist.Parse(value)
		switch isol, _ := cmdline.ParseIsolCPUs(value, 7); {
		case key == "isolcpus" && isol.Has("domain"):
			files[topology.CPUDir+"/isolated"] = isol.CPUs.String()
		case key == "nohz_full":
			files[topology.CPUDir+"/nohz_full"] = value
		case key == "irqaffinity":
			files["/proc/irq/default_smp_affinity"] = cpus.Mask()
		case key == "systemd.cpu_affinity":
			files["/proc/1/status"] = "Cpus_allowed_list:\t" + value
		case setting[0] == "hugepagesz=1G":
			files[total1G] = value
		}
	}
	m.write(files)
}

func (m *machine) host(check bool) *host.Host {
	m.log = &change.Log{Check: check}
	h := host.New(m.Context(), m.root, m.log)
	h.Exec = func(_ context.Context, c host.Command) (string, error) {
		command := strings.Join(c.Argv, " ")
		switch {
		case strings.HasPrefix(command, "systemctl show") && strings.HasSuffix(command, irqbalanceUnit):
			return "ActiveState=active", nil
		case command == "systemctl daemon-reload":
			if _, cpus, ok := strings.Cut(m.read(dropIn("system.slice")), "AllowedCPUs="); ok {
				m.write(map[string]string{cpusetOf("system.slice"): cpus})
			}
		}
		m.ran = append(m.ran, command)
		return "", nil
	}
	return h
}

// apply also proves that check mode foresees whether anything changes, and that a second run changes nothing.
func (m *machine) apply(mayDisrupt bool) Status {
	m.Helper()
	var changed []bool
	var status Status
	for _, check := range []bool{true, false, false} {
		var err error
		if status, err = Apply(m.host(check), &m.settings, mayDisrupt); err != nil {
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
	for i, set := range []bool{status.Configured, status.Running, status.RebootNeeded, len(status.Pending) > 0} {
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
	if got := m.read(path); !strings.Contains(got, text) {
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
		if _, err := os.Stat(filepath.Join(m.root, path)); err == nil {
			m.Errorf("%s is left", path)
		}
	}
	if m.options() != "ro" || m.read(verify.WorkqueueMask) != "ff" {
		m.Errorf("the entry has %q and workqueues %s", m.options(), m.read(verify.WorkqueueMask))
	}
	m.wantIn(kubeletConfig, "cpu: 500m")
}
