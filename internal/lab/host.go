package lab

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"

	"pinion/internal/lab/command"
	"pinion/internal/lab/image"
	"pinion/pkg/base/ordered"
)

// requirement is a program, or a file if the name is absolute, and the Debian or Ubuntu package that has it.
type requirement struct{ name, pkg string }

var (
	labRequirements = []requirement{
		{"runc", "runc"}, {"ip", "iproute2"}, {"nsenter", "util-linux"}, {"unshare", "util-linux"},
		{"ssh", "openssh-client"}, {"ssh-keygen", "openssh-client"},
	}
	// buildRequirements are not needed with a cache that was filled elsewhere.
	buildRequirements = []requirement{
		{"mmdebstrap", "mmdebstrap"}, {"apt-ftparchive", "apt-utils"}, {"gpg", "gpg"}, {"gpg-agent", "gpg-agent"},
		{"/usr/share/keyrings/debian-archive-keyring.gpg", "debian-archive-keyring"},
	}
	guestRequirements = []requirement{
		{"qemu-system-x86_64", "qemu-system-x86"}, {"qemu-img", "qemu-utils"},
		{image.SystemdBoot.Firmware, "ovmf"}, {"sfdisk", "fdisk"}, {"mkfs.ext4", "e2fsprogs"},
	}
)

func requireRoot() error {
	if os.Geteuid() != 0 {
		return errors.New("the lab needs root, to make namespaces and cgroups: run it with sudo")
	}
	return nil
}

// prepareHost installs what the lab lacks, or says what that is.
func (l *Lab) prepareHost(ctx context.Context, guest bool) error {
	if runtime.GOARCH != "amd64" {
		return fmt.Errorf("the lab needs an amd64 machine, and this one is %s", runtime.GOARCH)
	}
	if err := requireRoot(); err != nil {
		return err
	}
	wanted := labRequirements
	if guest || !l.images().HasBase() {
		if _, err := exec.LookPath("go"); err != nil {
			return errors.New(`the lab needs go on PATH to fill its cache; sudo resets PATH, so use sudo env "PATH=$PATH"`)
		}
		wanted = slices.Concat(wanted, buildRequirements)
	}
	if guest {
		wanted = slices.Concat(wanted, guestRequirements)
	}
	packages := missingPackages(wanted)
	if len(packages) == 0 {
		return nil
	}
	list := strings.Join(packages, " ")
	if _, err := exec.LookPath("apt-get"); err != nil {
		return fmt.Errorf("the lab needs these Debian packages or their equivalents, and there is no apt-get to install them: %s", list)
	}
	return command.Step(l.Progress, "installing "+list, func() error {
		// One stale source fails the update, yet the others may have all that is needed.
		updateErr := command.Run(ctx, "apt-get", "update")
		install := append([]string{"install", "--yes", "--no-install-recommends", "-o", "DPkg::Lock::Timeout=300"}, packages...)
		if _, err := command.In(ctx, "", []string{"DEBIAN_FRONTEND=noninteractive"}, "apt-get", install...); err != nil {
			return fmt.Errorf("install %s, which the lab needs: %w", list, errors.Join(updateErr, err))
		}
		return nil
	})
}

func missingPackages(wanted []requirement) []string {
	var packages []string
	for _, r := range wanted {
		if _, err := exec.LookPath(r.name); err != nil && (r.name[0] != '/' || !exists(r.name)) {
			packages = append(packages, r.pkg)
		}
	}
	return ordered.Unique(packages)
}

// checkKernel names all that the kernel lacks. Nodes cannot load modules, so
// it loads the two that the kernel would not load for them on demand.
func checkKernel(ctx context.Context) error {
	if _, err := command.Output(command.New(ctx, "unshare", "--mount", "--net", "--pid", "--cgroup", "--fork", "true")); err != nil {
		return fmt.Errorf("this machine does not let root make namespaces; use a virtual machine or a server, not an unprivileged container: %w", err)
	}
	var missing []string
	filesystems, err := os.ReadFile("/proc/filesystems")
	if err != nil {
		return err
	}
	if !strings.Contains(string(filesystems), "overlay") && command.Run(ctx, "modprobe", "overlay") != nil {
		missing = append(missing, "overlay")
	}
	if !exists("/proc/sys/net/bridge") && command.Run(ctx, "modprobe", "br_netfilter") != nil {
		missing = append(missing, "br_netfilter")
	}
	if !exists("/proc/sys/net/ipv6") {
		missing = append(missing, "IPv6")
	}
	// Each probe runs in a namespace that ends with it.
	for _, probe := range [][2]string{{"bridge", "bridge"}, {"veth", "veth"}, {"vxlan", "vxlan id 1 dstport 4789"}} {
		if command.Run(ctx, "unshare", append([]string{"--net", "ip", "link", "add", "probe", "type"}, strings.Fields(probe[1])...)...) != nil {
			missing = append(missing, probe[0])
		}
	}
	if len(missing) > 0 {
		return fmt.Errorf("the kernel lacks %s: install the modules that go with it, or boot a distribution's kernel", strings.Join(missing, ", "))
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
