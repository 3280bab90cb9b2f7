package bootloader

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"pinion/pkg/base/change"
	"pinion/pkg/host"
)

func TestDebiansDefaultFollowsTheNewestKernelOfAKind(t *testing.T) {
	const entry = "gnulinux-advanced-UUID>gnulinux-%s-advanced-UUID"
	h := host.New(t.Context(), t.TempDir(), &change.Log{})
	write := func(path, text string) {
		if err := os.MkdirAll(filepath.Dir(h.Path(path)), 0o755); err != nil || os.WriteFile(h.Path(path), []byte(text), 0o644) != nil {
			t.Fatal("cannot write", path, err)
		}
	}
	config := "submenu 'Advanced' $menuentry_id_option 'gnulinux-advanced-UUID' {\n"
	for _, release := range []string{"6.12.9-rt-amd64", "6.12.9-amd64"} {
		config += fmt.Sprintf("menuentry 'Debian' $menuentry_id_option 'gnulinux-%s-advanced-UUID' {\nlinux /vmlinuz-%[1]s ro\n}\n", release)
		write("/boot/vmlinuz-"+release, "")
	}
	write(debianConfig, config+"}\n")
	write(defaultsFile, `GRUB_CMDLINE_LINUX="quiet"`)
	write(dropInDir+"/zz-hoster.cfg", `GRUB_CMDLINE_LINUX="$GRUB_CMDLINE_LINUX console=ttyS0"`)
	if got := Kernels(h); len(got) != 2 || got[0] != (Kernel{"6.12.9-rt-amd64", fmt.Sprintf(entry, "6.12.9-rt-amd64")}) {
		t.Fatalf("the kernels are %v", got)
	}
	write("/boot/vmlinuz-6.12.10-rt-amd64", "")
	for other, want := range map[bool]string{false: "6.12.10-rt-amd64", true: "6.12.9-amd64"} {
		if err := Prefer(h, `[-+.]rt([-.0-9]|$)|-realtime`, other); err != nil {
			t.Fatal(err)
		}
		script := strings.Replace(h.Text(KernelDropIn), "ls /boot", "ls "+h.Path("/boot"), 1) + "\nprintf %s \"$GRUB_DEFAULT\""
		if got, err := exec.Command("sh", "-ec", script).Output(); err != nil || string(got) != fmt.Sprintf(entry, want) {
			t.Errorf("the default is %s (%v), want that of %s", got, err, want)
		}
		if line, _ := (dropIn{h}).evaluate(); line.String() != "quiet console=ttyS0" {
			t.Errorf("beside that file, the arguments read as %s", line)
		}
	}
	if err := Prefer(h, "", false); err != nil || h.Exists(KernelDropIn) {
		t.Errorf("the preference stays: %v", err)
	}
}
