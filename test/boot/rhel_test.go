//go:build boot

package boot

import (
	"os"
	"strings"
	"testing"
)

const (
	entry    = "/boot/loader/entries/0123456789abcdef0123456789abcdef-6.12.conf"
	efiDir   = "/boot/efi/EFI/rocky"
	efiStub  = "search --no-floppy --fs-uuid --set=dev 0000-1111\nset prefix=($dev)/grub2\nconfigfile $prefix/grub.cfg"
	baseArgs = "root=/dev/sda1 ro console=tty0"
)

func newRHEL(t *testing.T, options string) system {
	return newSystem(t, map[string]string{
		"/etc/os-release":      "ID=\"rocky\"\nID_LIKE=\"rhel centos fedora\"",
		"/etc/default/grub":    "GRUB_TERMINAL=console\nGRUB_CMDLINE_LINUX=\"console=tty0\"\nGRUB_CMDLINE_LINUX_DEFAULT=\"quiet\"\nGRUB_ENABLE_BLSCFG=true",
		"/boot/grub2/grub.cfg": "insmod blscfg\nblscfg",
		efiDir + "/grub.cfg":   efiStub,
		entry:                  "title Linux\nversion 6.12\nlinux /vmlinuz-6.12\noptions " + options + "\ngrub_users $grub_users",
	})
}

func (s system) options(path string) string { return s.sh(`sed -n 's/^options *//p' ` + path) }

// expectGrubby compares the default entry as grubby shows it, where the tests have been given grubby.
func (s system) expectGrubby(want string) {
	s.Helper()
	if os.Getenv("GRUBBY") != "" {
		s.expect("grubby's arguments", s.sh("grubby --info=DEFAULT | grep ^args="), `args="`+want+`"`)
	}
}

// community.sap_install 1081: from 9.3, grub2-mkconfig leaves the entries alone.
// puppet-augeasproviders_grub 107: the EFI stub was overwritten, and $tuned_params was lost.
func TestRHEL9EntriesCarryTheArguments(t *testing.T) {
	s := newRHEL(t, baseArgs+" $tuned_params")
	s.sh("grub2-editenv /boot/grub2/grubenv set tuned_params=skew_tick=1")
	original, args := s.snapshot(), plan+" console=ttyS0 hugepagesz=1G hugepages=2 hugepagesz=2M hugepages=2"
	s.set("bls", present(args))
	s.expect("the entry", s.options(entry), baseArgs+" $tuned_params "+args)
	s.expectGrubby("ro console=tty0 $tuned_params " + args)
	s.expect("the stub", s.sh("cat "+efiDir+"/grub.cfg"), efiStub)
	s.expect("the defaults", s.sh(`. /etc/default/grub; echo "$GRUB_CMDLINE_LINUX/$GRUB_CMDLINE_LINUX_DEFAULT"`), "console=tty0 "+args+"/quiet")
	s.restore("bls", original)
}

func TestRHEL9ANewKernelInheritsTheArgumentsAndLosesThem(t *testing.T) {
	s := newRHEL(t, baseArgs)
	s.write(map[string]string{"/etc/kernel/cmdline": baseArgs})
	s.set("bls", present(plan))
	// This is the step of kernel-install that writes an entry.
	s.sh(`id=$(cat /etc/machine-id); mkdir -p /boot/$id/6.1
KERNEL_INSTALL_LAYOUT=bls KERNEL_INSTALL_MACHINE_ID=$id KERNEL_INSTALL_ENTRY_TOKEN=$id KERNEL_INSTALL_BOOT_ROOT=/boot \
KERNEL_INSTALL_VERBOSE=0 KERNEL_INSTALL_STAGING_AREA=/tmp BOOT_MNT=/boot /usr/lib/kernel/install.d/90-loaderentry.install add 6.1 /boot/$id/6.1 /boot/vmlinuz-6.1`)
	installed, machineID := strings.Replace(entry, "6.12", "6.1", 1), " systemd.machine_id="+s.sh("cat /etc/machine-id")
	s.expect("the new entry", s.options(installed), baseArgs+" "+plan+machineID)
	s.set("bls", present("isolcpus=managed_irq,3"))
	s.expect("the new entry after a change", s.options(installed), baseArgs+machineID+" isolcpus=managed_irq,3")
	s.set("bls", map[string]any{"state": "absent"})
	s.expect("the new entry after removal", s.options(installed), baseArgs+machineID)
}

func TestRHEL8KeepsTheArgumentsInTheEnvironmentBlock(t *testing.T) {
	s := newRHEL(t, "$kernelopts $tuned_params")
	s.sh("grub2-editenv " + efiDir + "/grubenv set 'kernelopts=" + baseArgs + "' boot_success=1; ln -s ../efi/EFI/rocky/grubenv /boot/grub2/grubenv")
	original := s.snapshot()
	s.set("bls", present(plan))
	s.expect("the block", s.sh("grub2-editenv /boot/grub2/grubenv list"), "kernelopts="+baseArgs+" "+plan+"\nboot_success=1")
	s.expect("its size and link", s.sh("wc -c <"+efiDir+"/grubenv; readlink /boot/grub2/grubenv"), "1024\n../efi/EFI/rocky/grubenv")
	s.expect("the entry", s.options(entry), "$kernelopts $tuned_params")
	s.expectGrubby("ro console=tty0 " + plan + " $tuned_params")

	before := s.snapshot()
	if a := s.kernelArgs(present("long=" + strings.Repeat("x", 1000))); !a.Failed || !strings.Contains(a.Msg, "which holds 1024") || s.snapshot() != before {
		t.Errorf("got %+v, or a file changed", a)
	}
	s.restore("bls", original)
}

func TestRHELWithoutBLSGeneratesTheRealConfigAndNotTheStub(t *testing.T) {
	s := newRHEL(t, baseArgs)
	s.sh("mkdir -p /sys/firmware/efi; sed -i s/BLSCFG=true/BLSCFG=false/ /etc/default/grub; grub2-mkconfig -o /boot/grub2/grub.cfg")
	original := s.snapshot()
	s.set("grub2", present(plan))
	s.expect("the entry", s.menuArgs("/boot/grub2/grub.cfg"), "console=tty0 "+plan+" quiet")
	s.expect("the stub", s.sh("cat "+efiDir+"/grub.cfg"), efiStub)
	s.restore("grub2", original)
}
