package lab

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/moby/sys/capability"
	"github.com/opencontainers/runtime-spec/specs-go"
)

const (
	initPath = "/usr/libexec/pinion-lab/init"
	// boardPath is a directory that a node shares with the daemon. container_init.sh names it too.
	boardPath = "/dev/.pinion-lab"
)

// withheld are the capabilities that act on the host as a whole.
var withheld = []capability.Cap{
	capability.CAP_SYS_BOOT, capability.CAP_SYS_MODULE, capability.CAP_SYS_TIME, capability.CAP_SYS_RAWIO, capability.CAP_SYS_RESOURCE,
	capability.CAP_SYS_PACCT, capability.CAP_MAC_ADMIN, capability.CAP_MAC_OVERRIDE, capability.CAP_WAKE_ALARM,
}

// hostFacts is what a container's configuration depends on.
type hostFacts struct {
	cgroupV2 bool
	// modules says that /lib/modules exists, where modprobe learns what is built in.
	modules bool
	// capabilities are those that the host can give, less the withheld.
	capabilities []string
}

func readHostFacts() hostFacts {
	facts := hostFacts{cgroupV2: cgroupV2(), modules: exists("/lib/modules")}
	for _, c := range capability.ListKnown() {
		if held, _ := capability.GetBound(c); held && !slices.Contains(withheld, c) { // The kernel may not know it.
			facts.capabilities = append(facts.capabilities, "CAP_"+strings.ToUpper(c.String()))
		}
	}
	return facts
}

func containerSpec(node Node, dir string, host hostFacts) *specs.Spec {
	mount := func(kind, source, destination, options string) specs.Mount {
		return specs.Mount{Type: kind, Source: source, Destination: destination, Options: strings.Split(options, ",")}
	}
	mounts := []specs.Mount{
		mount("proc", "proc", "/proc", "nosuid,nodev,noexec"),
		mount("tmpfs", "tmpfs", "/dev", "nosuid,mode=755"),
		mount("devpts", "devpts", "/dev/pts", "nosuid,noexec,newinstance,ptmxmode=0666,mode=0620,gid=5"),
		mount("tmpfs", "shm", "/dev/shm", "nosuid,nodev,mode=1777"),
		mount("mqueue", "mqueue", "/dev/mqueue", "nosuid,nodev,noexec"),
		mount("sysfs", "sysfs", "/sys", "nosuid,nodev,noexec,ro"),
		mount("cgroup", "cgroup", "/sys/fs/cgroup", "nosuid,nodev,noexec,rw"),
		mount("tmpfs", "tmpfs", "/run", "nosuid,nodev,mode=755"),
		mount("bind", filepath.Join(dir, "var"), "/var", "bind"),
		mount("bind", filepath.Join(dir, "board"), boardPath, "bind"),
	}
	if host.modules {
		mounts = append(mounts, mount("bind", "/lib/modules", "/usr/lib/modules", "bind,ro"))
	}
	args := []string{initPath}
	if !host.cgroupV2 {
		args = append(args, "SYSTEMD_CGROUP_ENABLE_LEGACY_FORCE=1", "systemd.unified_cgroup_hierarchy=0")
	}
	return &specs.Spec{
		Version:  "1.0.2",
		Hostname: node.Name,
		Root:     &specs.Root{Path: "rootfs"},
		Mounts:   mounts,
		Process: &specs.Process{
			Args:         args,
			Cwd:          "/",
			Env:          []string{"PATH=/usr/sbin:/usr/bin", "container=pinion-lab"},
			Capabilities: &specs.LinuxCapabilities{Bounding: host.capabilities, Effective: host.capabilities, Permitted: host.capabilities},
		},
		Linux: &specs.Linux{
			CgroupsPath: cgroupsPath(node, host.cgroupV2),
			Namespaces: []specs.LinuxNamespace{
				{Type: specs.PIDNamespace}, {Type: specs.IPCNamespace}, {Type: specs.UTSNamespace},
				{Type: specs.MountNamespace}, {Type: specs.CgroupNamespace},
				{Type: specs.NetworkNamespace, Path: "/run/netns/" + node.Name},
			},
			// A privileged pod asks for all devices, which cgroup v1 grants only below a parent that denies by exception.
			Resources: &specs.LinuxResources{Devices: []specs.LinuxDeviceCgroup{
				{Allow: true, Access: "rwm"},
				{Allow: false, Type: "b", Access: "rw"},
			}},
			ReadonlyPaths: []string{"/proc/bus", "/proc/fs", "/proc/irq", "/proc/sysrq-trigger"},
			MaskedPaths:   []string{"/proc/kcore", "/sys/firmware"},
		},
	}
}
