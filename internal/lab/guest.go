package lab

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"

	"pinion/internal/lab/command"
	"pinion/internal/lab/image"
	"pinion/pkg/base/atomicfile"
)

// guest is a QEMU machine that boots from its disk. QEMU outlives the guest's
// reboots, so only a power-off ends it.
type guest struct{ *machine }

func (g *guest) install(ctx context.Context) error {
	seed := g.path("seed")
	if err := g.seed(seed); err != nil {
		return err
	}
	network := "[Match]\nMACAddress=" + g.node.mac() + "\nName=eth0\n\n[Network]\nAddress=" + g.node.Address() + "/24\nGateway=" + Gateway + "\n"
	return errors.Join(
		atomicfile.Write(g.path("seed", "etc/systemd/network/10-lab.network"), []byte(network), 0o644),
		// The guest unpacks this second disk over its root on its first boot.
		command.Run(ctx, "tar", "--create", "--file", g.path("seed.tar"), "--directory", seed, "."),
		command.Run(ctx, "qemu-img", "create", "-q", "-f", "qcow2", "-F", "raw", "-b", g.supplies.Guests[g.node.Name].Disk, g.path("disk.qcow2")),
	)
}

func (g *guest) connect(ctx context.Context) (*exec.Cmd, error) {
	name := g.node.Name
	if err := ip(ctx, nil, "tuntap add "+name+" mode tap", "link set "+name+" master "+bridge+" up"); err != nil {
		return nil, err
	}
	args := append(image.QEMUArgs(g.supplies.Guests[g.node.Name].KVM), "-smp", "8,sockets=2,cores=2,threads=2", "-m", "4G",
		"-drive", "if=none,id=disk,format=qcow2,cache=unsafe,file="+g.path("disk.qcow2"),
		"-drive", "if=none,id=seed,format=raw,readonly=on,file="+g.path("seed.tar"),
		"-netdev", "tap,id=lab,script=no,downscript=no,ifname="+name,
		"-device", "virtio-net-pci,netdev=lab,romfile=,mac="+g.node.mac(),
		"-device", "virtio-blk-pci,drive=disk", "-device", "virtio-blk-pci,drive=seed")
	if firmware := g.node.bootloader().Firmware; firmware != "" {
		args = append(args, "-bios", firmware)
	}
	for socket, cpus := range []string{"0-3", "4-7"} {
		id := strconv.Itoa(socket)
		args = append(args, "-object", "memory-backend-ram,size=2G,id=ram"+id, "-numa", "node,nodeid="+id+",cpus="+cpus+",memdev=ram"+id)
	}
	program := g.supplies.Parts.Emulator.Command()
	if g.supplies.Options.hasPorts(g.node) {
		// The IOMMU must come before any device, and the ports' buses after all that name none.
		program = append(program, "-machine", "q35,kernel-irqchip=split", "-device", "intel-iommu,intremap=on")
		args = append(args, sriovPorts()...)
	}
	return exec.Command(program[0], append(program[1:], args...)...), nil
}

// sriovPorts is an igb port on each NUMA node. One hub joins them, and nothing else.
func sriovPorts() (args []string) {
	for node := range 2 {
		args = append(args, strings.Fields(fmt.Sprintf(`-device pxb-pcie,id=bridge%[1]d,bus_nr=%[2]d,numa_node=%[1]d,bus=pcie.0
			-device pcie-root-port,id=slot%[1]d,bus=bridge%[1]d,chassis=%[2]d -netdev hubport,id=wire%[1]d,hubid=0
			-device igb,bus=slot%[1]d,netdev=wire%[1]d,romfile=,mac=52:54:00:99:01:0%[1]d`, node, 64*(node+1)))...)
	}
	return args
}

func (g *guest) cutPower(_ context.Context, process *os.Process) error { return process.Kill() }

func (g *guest) disconnect(ctx context.Context) (bool, error) {
	return false, ip(ctx, nil, "link delete "+g.node.Name)
}

// rebootWith boots the guest once with these arguments. After a panic the guest comes back with its usual ones,
// and since the emulator may be the cause, they get a second try.
func (m *machine) rebootWith(ctx context.Context, kernelArgs string) error {
	for range 2 {
		if err := m.reboot(ctx, bootOnceScript(kernelArgs)); err != nil {
			return err
		}
		cmdline, err := m.lab.ssh(ctx, m.node, "cat /proc/cmdline")
		if err != nil || strings.HasPrefix(cmdline, "BOOT_IMAGE="+bootOnceKernel+" ") {
			return err
		}
	}
	return fmt.Errorf("it did not boot with %q and is back with its usual arguments; its console said:\n%s",
		kernelArgs, logTail(m.path("console.log")))
}

// bootOnceKernel is Debian's link to the kernel, which no generated entry uses.
const bootOnceKernel = "/vmlinuz"

// bootOnceScript has GRUB boot with these arguments the next time only. It
// uses custom.cfg, which grub.cfg reads as it is, so no generated file changes.
func bootOnceScript(kernelArgs string) string {
	entry := "menuentry 'Edited by hand' --id lab-once {\n" +
		"\tlinux " + bootOnceKernel + " " + image.GuestKernelArgs + " " + kernelArgs + "\n\tinitrd /initrd.img\n}\n"
	return "printf %s " + shellquote.Join(entry) + " >/boot/grub/custom.cfg && grub-reboot lab-once"
}
