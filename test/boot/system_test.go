//go:build boot

// Package boot runs the kernel_args module beside the real boot tools, each test in a chroot of its own.
// It needs root and mmdebstrap. The trees have no disk, so grub-probe is the one tool that is stood in for.
// No registry has grubby: set GRUBBY to the path of Fedora's script to have it read the BLS entries back too.
package boot

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"pinion/pkg/cpu/topology/topologytest"
)

const packages = "base-files,bash,dash,coreutils,sed,grep,mawk,findutils,diffutils,util-linux,dpkg,grub2-common,systemd"

const grubProbe = `#!/bin/sh
case "$*" in
*--target=device*) echo /dev/sda1 ;;
*--target=fs_uuid*) echo 0000-1111 ;;
*--target=fs|*"--target=fs "*) echo ext2 ;;
*--target=drive*|*--target=compatibility_hint*) echo hd0,gpt1 ;;
esac`

// base is a directory with Debian's tools and pinion-node, of which each test gets a copy.
var base string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "pinion-boot-")
	if err == nil {
		base = filepath.Join(dir, "base")
		err = prepare()
	}
	status := 1
	if err != nil {
		fmt.Fprintln(os.Stderr, "the boot tests need root and mmdebstrap:", err)
	} else {
		status = m.Run()
	}
	_ = os.RemoveAll(dir)
	os.Exit(status)
}

func prepare() error {
	commands := [][]string{
		{"mmdebstrap", "--quiet", "--variant=extract", "--skip=chroot/mount", "--include=" + packages, "trixie", base},
		{"go", "build", "-o", base + "/usr/bin/pinion-node", "pinion/cmd/pinion-node"},
		{"ln", "-s", "mawk", base + "/usr/bin/awk"},
		{"ln", "-s", "grub-editenv", base + "/usr/bin/grub2-editenv"},
		{"ln", "-s", "grub-mkconfig", base + "/usr/sbin/grub2-mkconfig"},
		{"install", "-m", "755", "/dev/stdin", base + "/usr/sbin/grub-probe"},
	}
	if grubby := os.Getenv("GRUBBY"); grubby != "" {
		commands = append(commands, []string{"install", "-m", "755", grubby, base + "/usr/sbin/grubby"})
	}
	for _, argv := range commands {
		command := exec.Command(argv[0], argv[1:]...)
		command.Env, command.Stdin = append(os.Environ(), "CGO_ENABLED=0"), strings.NewReader(grubProbe)
		if out, err := command.CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w\n%s", argv[0], err, out)
		}
	}
	return nil
}

type system struct {
	*testing.T
	root string
}

func newSystem(t *testing.T, files map[string]string) system {
	t.Parallel()
	s := system{t, t.TempDir()}
	// Nothing writes to /usr, so links will do for it.
	for _, argv := range [][]string{{"-al", base + "/usr", s.root}, {"-a", base + "/etc", base + "/dev", base + "/bin", base + "/sbin", base + "/lib", base + "/lib64", base + "/tmp", s.root}} {
		if out, err := exec.Command("cp", argv...).CombinedOutput(); err != nil {
			t.Fatalf("cp: %v\n%s", err, out)
		}
	}
	s.sh("rm /etc/os-release /etc/grub.d/05_debian_theme /etc/grub.d/20_linux_xen /etc/grub.d/30_*")
	s.write(map[string]string{
		"/etc/machine-id":    "0123456789abcdef0123456789abcdef",
		"/proc/cmdline":      "BOOT_IMAGE=/vmlinuz ro",
		"/boot/vmlinuz-6.12": "a kernel",
		"/boot/vmlinuz-6.1":  "an older kernel",
	})
	s.write(files)
	return s
}

func (s system) write(files map[string]string) { topologytest.WriteFiles(s, s.root, files) }

func (s system) command(argv ...string) *exec.Cmd {
	return &exec.Cmd{Path: argv[0], Args: argv, Dir: "/", Env: []string{"PATH=/usr/sbin:/usr/bin"}, SysProcAttr: &syscall.SysProcAttr{Chroot: s.root}}
}

func (s system) sh(script string) string {
	s.Helper()
	var stderr bytes.Buffer
	command := s.command("/bin/sh", "-ec", script)
	command.Stderr = &stderr
	out, err := command.Output()
	if err != nil {
		s.Fatalf("%s: %v\n%s", script, err, &stderr)
	}
	return strings.TrimSpace(string(out))
}

// snapshot describes every file that has to do with booting.
func (s system) snapshot() string {
	return s.sh(`find /boot /etc/default /etc/kernel -type f -exec sha256sum {} + -o -print | sort`)
}

type answer struct {
	Changed, Failed bool
	Msg, Bootloader string
	RebootRequired  bool `json:"reboot_required"`
}

func (s system) kernelArgs(args map[string]any) answer {
	s.Helper()
	input, err := json.Marshal(args)
	if err != nil {
		s.Fatal(err)
	}
	command := s.command("/usr/bin/pinion-node", "kernel_args", "-")
	command.Stdin = bytes.NewReader(input)
	out, runErr := command.Output()
	var a answer
	if err := json.Unmarshal(out, &a); err != nil {
		s.Fatalf("kernel_args: %v, %v\n%s", runErr, err, out)
	}
	return a
}

// set applies arguments, and proves that check mode before it and a second run after it change nothing.
func (s system) set(bootloader string, args map[string]any) {
	s.Helper()
	before := s.snapshot()
	args["_ansible_check_mode"] = true
	if a := s.kernelArgs(args); a.Failed || !a.Changed || s.snapshot() != before {
		s.Fatalf("check mode answered %+v, or changed a file", a)
	}
	delete(args, "_ansible_check_mode")
	if a := s.kernelArgs(args); a.Failed || !a.Changed || a.Bootloader != bootloader {
		s.Fatalf("got %+v", a)
	}
	if a := s.kernelArgs(args); a.Failed || a.Changed {
		s.Fatalf("the second run answered %+v", a)
	}
}

// restore removes the arguments, and wants every file as it was.
func (s system) restore(bootloader, original string) {
	s.Helper()
	s.set(bootloader, map[string]any{"state": "absent"})
	s.expect("the files after removal", s.snapshot(), original)
}

func (s system) expect(what, got, want string) {
	s.Helper()
	if got != want {
		s.Errorf("%s:\n got %s\nwant %s", what, got, want)
	}
}

// menuArgs returns the arguments after root and ro in the first entry of a grub.cfg.
func (s system) menuArgs(config string) string {
	return strings.Join(strings.Fields(s.sh(`grep -m1 '^\s*linux\s' ` + config))[4:], " ")
}

func present(line string) map[string]any { return map[string]any{"args": strings.Fields(line)} }
