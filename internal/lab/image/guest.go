package image

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pinion/internal/lab/command"
)

const (
	// QEMU is the host's own emulator, which makes the guest's image.
	QEMU = "qemu-system-x86_64"
	// GuestKernelArgs is what any boot of the guest needs. It starts over after a panic, which the host's QEMU
	// may cause: see parts.Emulator.
	// QEMU 7's cmpxchg16b can corrupt the kernel's flags. The CPU keeps the instruction, since HAProxy needs it.
	GuestKernelArgs = "root=/dev/vda1 ro console=ttyS0 net.ifnames=0 panic=1 clearcpuid=cx16"

	// setupDone is the last thing that guest.sh has the first boot print.
	setupDone = "pinion-lab: the bootloader is installed"
)

var (
	guestPackages = []string{"udev", "initramfs-tools", "zstd"}

	//go:embed guest.sh
	guestScript string
	//go:embed grub.sh
	grubScript string
	//go:embed systemd-boot.sh
	systemdBootScript string
	//go:embed sriov.sh
	sriovScript string
)

// Bootloader is one way for a guest to boot.
type Bootloader struct {
	packages []string
	// partitions is sfdisk's input. The first has the root file system.
	script, partitions string
	// Firmware is the file that QEMU takes in place of its BIOS.
	Firmware string
}

const rootMiB, diskMiB = 19 << 10, 20 << 10

// The bootloaders.
var (
	GRUB        = Bootloader{packages: []string{"grub-pc"}, script: grubScript, partitions: fmt.Sprintf("start=2048, size=%dM, type=83, bootable\n", rootMiB)}
	SystemdBoot = Bootloader{packages: []string{"systemd-boot", "dosfstools"}, script: systemdBootScript,
		partitions: fmt.Sprintf("label: gpt\nstart=2048, size=%dM, type=L\ntype=U\n", rootMiB), Firmware: "/usr/share/ovmf/OVMF.fd"}
)

// Guest is the cached image of a node that has its own kernel.
type Guest struct {
	// Disk is a raw disk with a bootloader and a bare system.
	Disk string
	// KVM says that this host runs the guest's kernel under KVM. Otherwise it is emulated.
	KVM bool
}

// QEMUArgs describes a machine with a serial console on standard output and no other device.
func QEMUArgs(kvm bool) []string {
	accelerator := "tcg,thread=multi"
	if kvm {
		accelerator = "kvm"
	}
	// KVM would pass an AMD host's vendor on, and with it this model shows no sibling threads.
	return []string{"-nodefaults", "-display", "none", "-serial", "stdio", "-accel", accelerator, "-cpu", "Nehalem,vendor=GenuineIntel"}
}

// Guest returns the guest's image, building it if the cache lacks it. Ports with SR-IOV need drivers that the cloud kernel lacks.
func (c Cache) Guest(ctx context.Context, loader Bootloader, sriov bool) (Guest, error) {
	kernel, scripts := "linux-image-cloud-amd64", []string{customizeScript, guestScript, loader.script}
	if sriov {
		kernel, scripts = "linux-image-amd64", append(scripts, sriovScript)
	}
	packages := slices.Concat(installed, []string{kernel}, guestPackages, loader.packages)
	recipe := slices.Concat([]string{suite, strings.Join(packages, ",")}, scripts, []string{loader.partitions})
	dir, err := c.entry(ctx, "guest", "building the guest's disk", recipe, func(ctx context.Context, dir string) error {
		root, disk := filepath.Join(dir, "root"), filepath.Join(dir, "disk.raw")
		if err := bootstrap(ctx, dir, packages, scripts...); err != nil {
			return err
		}
		if err := writeDisk(ctx, disk, root, loader.partitions); err != nil {
			return err
		}
		if err := installBootloader(ctx, disk, root); err != nil {
			return err
		}
		if err := command.Run(ctx, "cp", filepath.Join(root, "vmlinuz"), dir); err != nil {
			return err
		}
		return os.RemoveAll(root)
	})
	if err != nil {
		return Guest{}, err
	}
	return Guest{Disk: filepath.Join(dir, "disk.raw"), KVM: kvmWorks(ctx, filepath.Join(dir, "vmlinuz"))}, nil
}

// kvmWorks boots the kernel until it finds that it has no disk. That /dev/kvm
// opens proves little: some nested hypervisors run only kernels made for them.
// The deadline is about what emulation needs, so KVM is used only where it is no slower.
func kvmWorks(ctx context.Context, kernel string) bool {
	ctx, cancel := context.WithTimeout(ctx, 4*time.Second)
	defer cancel()
	out, err := command.Output(command.New(ctx, QEMU, append(QEMUArgs(true), "-m", "256M", "-no-reboot",
		"-kernel", kernel, "-append", "console=ttyS0 quiet panic=-1")...))
	return err == nil && strings.Contains(out, "Unable to mount root fs")
}

// writeDisk partitions and fills a sparse file, with no loop device and no mount.
func writeDisk(ctx context.Context, disk, root, partitions string) error {
	if err := errors.Join(os.WriteFile(disk, nil, 0o644), os.Truncate(disk, diskMiB<<20)); err != nil {
		return err
	}
	partition := command.New(ctx, "sfdisk", "--no-tell-kernel", disk)
	partition.Stdin = strings.NewReader(partitions)
	if _, err := command.Output(partition); err != nil {
		return err
	}
	return command.Run(ctx, "mkfs.ext4", "-q", "-E", "offset=1048576", "-d", root, disk, fmt.Sprintf("%dM", rootMiB))
}

// installBootloader boots the disk once from outside, since an installer needs to see it as a block device.
func installBootloader(ctx context.Context, disk, root string) error {
	ctx, cancel := context.WithTimeout(ctx, 15*time.Minute)
	defer cancel()
	out, err := command.Output(command.New(ctx, QEMU, append(QEMUArgs(false), "-m", "1G", "-no-reboot",
		"-drive", "if=virtio,format=raw,cache=unsafe,file="+disk,
		"-kernel", filepath.Join(root, "vmlinuz"), "-initrd", filepath.Join(root, "initrd.img"),
		"-append", GuestKernelArgs+" rw quiet panic=-1 init=/usr/libexec/pinion-lab/first-boot")...))
	if err == nil && !strings.Contains(out, setupDone) {
		return fmt.Errorf("the guest did not install its bootloader; its console said:\n%s", command.Tail(out, 30))
	}
	return err
}
