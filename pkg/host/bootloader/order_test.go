package bootloader

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pinion/pkg/base/kernelargs"
)

// layouts makes each kind of host with one part of its arguments before Pinion's, and one part after.
var layouts = map[string]func(before, after string) map[string]string{
	"Debian": func(before, after string) map[string]string {
		return map[string]string{defaultsFile: grubSettings(before, after)}
	},
	"RHEL without BLS": func(before, after string) map[string]string {
		return map[string]string{"/etc/os-release": "ID=rhel", defaultsFile: grubSettings(before, after)}
	},
	"RHEL 9": func(before, after string) map[string]string {
		return map[string]string{entryFile: "linux /vmlinuz\noptions ro " + before + "\noptions rw " + after}
	},
	"RHEL 8": func(before, after string) map[string]string {
		return map[string]string{entryFile: "linux /vmlinuz\noptions $kernelopts " + after, "/boot/grub2/grubenv": "kernelopts=ro " + before}
	},
}

func grubSettings(before, after string) string {
	return `GRUB_CMDLINE_LINUX="` + before + "\"\nGRUB_CMDLINE_LINUX_DEFAULT=\"" + after + `"`
}

func TestEachSideKeepsItsMeaningOrTheClashIsRefused(t *testing.T) {
	const gigabytes = "default_hugepagesz=1G hugepagesz=1G hugepages=8"
	for name, c := range map[string]struct {
		before, args, after string
		// refusal is part of the error, and replaceable says that Replace lifts it.
		refusal     string
		replaceable bool
	}{
		"a default size over a bare count":     {"hugepages=1024", gigabytes, "", "already have hugepages=1024 (from /", true},
		"a default size alone":                 {"hugepages=1024", "default_hugepagesz=1G", "", "already have hugepages=1024 (from /", true},
		"a bare count after Pinion's pages":    {"", "hugepagesz=1G hugepages=8", "hugepages=1024", "already have hugepages=1024 (from /", true},
		"a later value":                        {"", "intel_iommu=on iommu=pt", "quiet intel_iommu=off", "already have intel_iommu=off (from /", true},
		"a later value of any argument":        {"", "mitigations=off", "mitigations=auto", "already have mitigations=auto (from /", true},
		"a later value after the host's equal": {"audit=1 audit=0", "audit=1", "", "already have audit=0 (from /", true},
		"an earlier iommu=off":                 {"iommu=off", "intel_iommu=on", "", "already have iommu=off (from /", true},
		"an earlier amd_iommu=off":             {"amd_iommu=off", "amd_iommu=on", "", "already have amd_iommu=off (from /", true},
		"Pinion's bare count after a size":     {"hugepagesz=1G hugepages=4", "hugepages=64", "", "not reserve 64 hugepages of 2M", false},
		"two counts of Pinion's for one size":  {"", "hugepagesz=1G hugepages=1 hugepages=2", "", "not reserve all of its counts", false},
		"both halves together are too long":    {"a=" + strings.Repeat("x", 900), "b=" + strings.Repeat("x", 100), "c=" + strings.Repeat("x", 950), "the kernel takes 2047", false},

		"a bare count before Pinion's pages": {before: "hugepages=1024", args: "hugepagesz=1G hugepages=8"},
		"a count with its size":              {after: "hugepagesz=2M hugepages=1024", args: gigabytes},
		"the host's default size":            {before: "default_hugepagesz=1G", args: "hugepages=8"},
		"the same default size":              {before: "default_hugepagesz=1G hugepages=4", args: "default_hugepagesz=1G hugepagesz=2M hugepages=8"},
		"an earlier value":                   {before: "intel_iommu=off", args: "intel_iommu=on"},
		"values that add up":                 {args: "intel_iommu=on console=ttyS0 rd.lvm.lv=a", after: "intel_iommu=igfx_off console=tty0 rd.lvm.lv=b"},
	} {
		for layout, files := range layouts {
			t.Run(name+"/"+layout, func(t *testing.T) {
				tr := newTree(t, files(c.before, c.after))
				original := tr.files()
				if c.refusal != "" {
					_, _, err := tr.apply(Request{Owner: OwnerModule, Args: kernelargs.Parse(c.args), Replace: !c.replaceable})
					if err == nil || !strings.Contains(err.Error(), c.refusal) {
						t.Fatalf("got %v; want %q", err, c.refusal)
					}
					if diff := cmp.Diff(original, tr.files()); diff != "" {
						t.Fatal("the refusal changed files:", diff)
					}
					if !c.replaceable {
						return
					}
				}
				tr.set(OwnerModule, c.args, c.replaceable)
				tr.set(OwnerModule, c.args, false)
				tr.set(OwnerModule, "", false)
				if diff := cmp.Diff(original, tr.files()); diff != "" {
					t.Error(diff)
				}
			})
		}
	}
}

func TestAReplacedClashIsGoneAndNeedsAReboot(t *testing.T) {
	const args = "intel_iommu=on hugepagesz=1G hugepages=8"
	tr := newTree(t, map[string]string{defaultsFile: grubSettings("", "quiet intel_iommu=off hugepages=1024"), "/proc/cmdline": args + " quiet intel_iommu=off hugepages=1024"})
	if !tr.set(OwnerModule, args, true).RebootRequired {
		t.Error("the kernel runs with what was replaced, and needs no reboot")
	}
	if got := tr.sourced(); got != args+" quiet" {
		t.Errorf("the shell gets %s", got)
	}
}

func TestOneOwnerCannotChangeTheMeaningOfTheOthersArguments(t *testing.T) {
	for module, isolation := range map[string]string{"hugepages=1024": "default_hugepagesz=1G", "iommu=nopt": "iommu=pt"} {
		tr := withEntry(t, "ro")
		tr.set(OwnerModule, module, false)
		if _, _, err := tr.apply(Request{Owner: OwnerIsolation, Args: kernelargs.Parse(isolation)}); err == nil || !strings.Contains(err.Error(), module) {
			t.Errorf("%s after %s: got %v", isolation, module, err)
		}
		tr.wantOptions("ro " + module)
	}
}

func TestALaterValueOfTunedIsRefused(t *testing.T) {
	tr := newTree(t, map[string]string{defaultsFile: grubSettings("", `\$tuned_params`), tunedFile: `TUNED_BOOT_CMDLINE="intel_pstate=disable"`})
	if _, _, err := tr.apply(Request{Owner: OwnerModule, Args: kernelargs.Line{"intel_pstate=active"}}); err == nil || !strings.Contains(err.Error(), "intel_pstate=disable comes after intel_pstate=active") {
		t.Errorf("got %v", err)
	}
}
