package lab

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/google/uuid"
	"golang.org/x/sys/unix"

	"pinion/internal/lab/command"
	"pinion/pkg/base/atomicfile"
)

//go:embed container_init.sh
var containerInit []byte

// maskedUnits would act on the host's kernel or devices, or wait for hardware that a container lacks.
var maskedUnits = strings.Fields(`
	systemd-udevd.service systemd-sysctl.service systemd-modules-load.service modprobe@.service
	systemd-binfmt.service proc-sys-fs-binfmt_misc.automount systemd-pstore.service systemd-journald-audit.socket
	getty.target console-getty.service
	sys-kernel-debug.mount sys-kernel-tracing.mount sys-kernel-config.mount sys-fs-fuse-connections.mount dev-hugepages.mount
	apt-daily.timer apt-daily-upgrade.timer dpkg-db-backup.timer fstrim.timer systemd-tmpfiles-clean.timer`)

// container is systemd under runc, on an overlay of the shared image.
type container struct{ *machine }

func (c *container) install(ctx context.Context) error {
	upper := c.path("upper")
	if err := c.seed(upper); err != nil {
		return err
	}
	errs := []error{
		os.Mkdir(c.path("work"), 0o755),
		os.Mkdir(c.path("rootfs"), 0o755),
		atomicfile.Write(filepath.Join(upper, initPath), containerInit, 0o755),
		// Without CAP_SYS_BOOT every kind of shutdown is the same exit, so this hook leaves word of which it was.
		atomicfile.Write(filepath.Join(upper, "usr/lib/systemd/system-shutdown/pinion-lab"), []byte("#!/bin/sh\necho \"$1\" >"+boardPath+"/shutdown\n"), 0o755),
		atomicfile.Write(filepath.Join(upper, "etc/systemd/journald.conf.d/lab.conf"), []byte("[Journal]\nReadKMsg=no\nAudit=\nSystemMaxUse=200M\n"), 0o644),
		atomicfile.Write(c.path("board", "product_uuid"), []byte(uuid.NewString()+"\n"), 0o444),
		os.MkdirAll(filepath.Join(upper, "etc/systemd/system"), 0o755),
	}
	for _, unit := range maskedUnits {
		errs = append(errs, os.Symlink("/dev/null", filepath.Join(upper, "etc/systemd/system", unit)))
	}
	// Engines put overlays under /var, and an overlay cannot stack on another.
	errs = append(errs, command.Run(ctx, "cp", "--archive", filepath.Join(c.supplies.Base.Root, "var"), c.path("var")))
	return errors.Join(errs...)
}

func (c *container) connect(ctx context.Context) (*exec.Cmd, error) {
	name := c.node.Name
	options := fmt.Sprintf("lowerdir=%s,upperdir=%s,workdir=%s", c.supplies.Base.Root, c.path("upper"), c.path("work"))
	if err := unix.Mount("overlay", c.path("rootfs"), "overlay", 0, options); err != nil {
		return nil, fmt.Errorf("mount an overlay in %s, which must be on a file system such as ext4 or xfs: %w", c.dir, err)
	}
	if err := ip(ctx, nil,
		"netns add "+name,
		fmt.Sprintf("link add %s type veth peer name eth0 address %s netns %s", name, c.node.mac(), name),
		"link set "+name+" master "+bridge+" up",
	); err != nil {
		return nil, err
	}
	if err := ip(ctx, []string{"-netns", name},
		"link set lo up",
		"address add "+c.node.Address()+"/24 dev eth0",
		"link set eth0 up",
		"route add default via "+Gateway,
		"address add "+c.node.Address6()+"/64 dev eth0 nodad",
		"route add ::/0 via "+Gateway6,
	); err != nil {
		return nil, err
	}
	err := errors.Join(
		atomicfile.Write(c.path("board", "boot_id"), []byte(uuid.NewString()+"\n"), 0o644),
		atomicfile.Write(c.path("board", "shutdown"), nil, 0o644),
		atomicfile.JSON(c.path("config.json"), containerSpec(c.node, c.dir, readHostFacts())),
	)
	return exec.Command("runc", "run", "--bundle", c.dir, name), err
}

func (c *container) cgroups() []string {
	own, _ := os.ReadFile("/proc/self/cgroup") // Down removes what a failure here leaves
	dirs := cgroupDirs(string(own), cgroupV2())
	for i := range dirs {
		dirs[i] = filepath.Join(dirs[i], c.node.Name)
	}
	return dirs
}

func (c *container) cutPower(ctx context.Context, _ *os.Process) error {
	thaw(c.cgroups())
	return command.Run(ctx, "runc", "kill", c.node.Name, "KILL")
}

func (c *container) disconnect(ctx context.Context) (bool, error) {
	reboot := logTail(c.path("board", "shutdown")) == "reboot"
	// The kernel frees a namespace's links in its own time, and the next boot needs the name now.
	return reboot, errors.Join(
		ip(ctx, []string{"-force"}, "link delete "+c.node.Name, "netns delete "+c.node.Name),
		unix.Unmount(c.path("rootfs"), unix.MNT_DETACH),
		removeCgroups(c.cgroups()),
	)
}
