package lab

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/opencontainers/runtime-spec/specs-go"
	"golang.org/x/sys/unix"
)

const (
	initPath = "/usr/libexec/pinion-lab/init"
	// boardPath is a directory that a node shares with the daemon. container_init.sh names it too.
	boardPath = "/dev/.pinion-lab"
)

// nodeCapabilities leaves out those that act on the host as a whole: SYS_BOOT,
// SYS_MODULE, SYS_TIME, SYS_RAWIO, SYS_RESOURCE, SYS_PACCT, MAC_ADMIN, MAC_OVERRIDE and WAKE_ALARM.
var nodeCapabilities = map[string]uintptr{
	"AUDIT_CONTROL": unix.CAP_AUDIT_CONTROL, "AUDIT_READ": unix.CAP_AUDIT_READ, "AUDIT_WRITE": unix.CAP_AUDIT_WRITE,
	"BLOCK_SUSPEND": unix.CAP_BLOCK_SUSPEND, "BPF": unix.CAP_BPF, "CHECKPOINT_RESTORE": unix.CAP_CHECKPOINT_RESTORE,
	"CHOWN": unix.CAP_CHOWN, "DAC_OVERRIDE": unix.CAP_DAC_OVERRIDE, "DAC_READ_SEARCH": unix.CAP_DAC_READ_SEARCH,
	"FOWNER": unix.CAP_FOWNER, "FSETID": unix.CAP_FSETID, "IPC_LOCK": unix.CAP_IPC_LOCK, "IPC_OWNER": unix.CAP_IPC_OWNER,
	"KILL": unix.CAP_KILL, "LEASE": unix.CAP_LEASE, "LINUX_IMMUTABLE": unix.CAP_LINUX_IMMUTABLE, "MKNOD": unix.CAP_MKNOD,
	"NET_ADMIN": unix.CAP_NET_ADMIN, "NET_BIND_SERVICE": unix.CAP_NET_BIND_SERVICE, "NET_BROADCAST": unix.CAP_NET_BROADCAST,
	"NET_RAW": unix.CAP_NET_RAW, "PERFMON": unix.CAP_PERFMON, "SETFCAP": unix.CAP_SETFCAP, "SETGID": unix.CAP_SETGID,
	"SETPCAP": unix.CAP_SETPCAP, "SETUID": unix.CAP_SETUID, "SYSLOG": unix.CAP_SYSLOG, "SYS_ADMIN": unix.CAP_SYS_ADMIN,
	"SYS_CHROOT": unix.CAP_SYS_CHROOT, "SYS_NICE": unix.CAP_SYS_NICE, "SYS_PTRACE": unix.CAP_SYS_PTRACE,
	"SYS_TTY_CONFIG": unix.CAP_SYS_TTY_CONFIG,
}

// hostFacts is what a container's configuration depends on.
type hostFacts struct {
	cgroupV2 bool
	// modules says that /lib/modules exists, where modprobe learns what is built in.
	modules bool
	// capabilities are those of nodeCapabilities that the host can give.
	capabilities []string
}

func readHostFacts() hostFacts {
	facts := hostFacts{cgroupV2: cgroupV2(), modules: exists("/lib/modules")}
	for name, bit := range nodeCapabilities {
		if held, err := unix.PrctlRetInt(unix.PR_CAPBSET_READ, bit, 0, 0, 0); err == nil && held == 1 {
			facts.capabilities = append(facts.capabilities, "CAP_"+name)
		}
	}
	slices.Sort(facts.capabilities)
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
