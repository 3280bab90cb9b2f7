package bootloader

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pinion/pkg/base/change"
	"pinion/pkg/base/kernelargs"
	"pinion/pkg/cpu/topology/topologytest"
	"pinion/pkg/host"
)

// These tests edit trees under another root. Those in test/boot put the real tools behind them.

const (
	plan      = "isolcpus=managed_irq,2-3 nohz_full=2-3"
	entryFile = entriesDir + "/linux.conf"
	bootID    = "/proc/sys/kernel/random/boot_id"
)

type tree struct {
	*testing.T
	root string
	exec host.Executor
}

func newTree(t *testing.T, files map[string]string) *tree {
	tr := &tree{T: t, root: t.TempDir()}
	tr.write(files)
	return tr
}

func withEntry(t *testing.T, options string) *tree {
	return newTree(t, map[string]string{entryFile: "linux /vmlinuz\noptions " + options, "/proc/cmdline": options, bootID: "first"})
}

func (t *tree) write(files map[string]string) { topologytest.WriteFiles(t, t.root, files) }

func (t *tree) apply(request Request) (Result, *change.Log, error) {
	h := host.New(t.Context(), t.root, &change.Log{})
	h.Exec = t.exec
	result, err := Apply(h, request)
	return result, h.Log, err
}

func (t *tree) set(owner, args string, replace bool) Result {
	t.Helper()
	request := Request{owner, kernelargs.Parse(args), replace}
	result, _, err := t.apply(request)
	if err != nil {
		t.Fatal(err)
	}
	if _, log, err := t.apply(request); err != nil || log.Changed() {
		t.Fatalf("the second run gave %v and changed %v", err, log.Entries())
	}
	return result
}

func (t *tree) files() map[string]string {
	files := map[string]string{}
	err := filepath.WalkDir(t.root, func(path string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			var data []byte
			data, err = os.ReadFile(path)
			files[strings.TrimPrefix(path, t.root)] = string(data)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func (t *tree) options() string { return optionsLine.FindStringSubmatch(t.files()[entryFile])[1] }

func (t *tree) wantOptions(want string) {
	t.Helper()
	if got := t.options(); got != want {
		t.Fatalf("the entry has %q; want %q", got, want)
	}
}

// sourced returns the two variables as a shell sets them.
func (t *tree) sourced() string {
	script := `for f in etc/default/grub etc/default/grub.d/*.cfg; do [ ! -e "$f" ] || . "./$f"; done; echo $GRUB_CMDLINE_LINUX $GRUB_CMDLINE_LINUX_DEFAULT`
	command := exec.Command("sh", "-ec", script)
	command.Dir = t.root
	out, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return strings.TrimSpace(string(out))
}

func TestDetect(t *testing.T) {
	const menu = "menuentry 'Linux' {\nlinux /vmlinuz\n}"
	for _, c := range []struct {
		want  string
		files map[string]string
	}{
		{GRUB, map[string]string{defaultsFile: ""}},
		{GRUB, map[string]string{defaultsFile: "", debianConfig: menu, entryFile: "left from systemd-boot"}},
		{BLS, map[string]string{entryFile: ""}},
		{BLS, map[string]string{defaultsFile: "", entryFile: "", grub2Config: "blscfg"}},
		{GRUB2, map[string]string{defaultsFile: "", entryFile: "", grub2Config: menu}},
		{GRUB2, map[string]string{defaultsFile: "GRUB_ENABLE_BLSCFG=false", entryFile: "", "/etc/os-release": `ID="rhel"`}},
		{SystemdBoot, map[string]string{entryFile: "", "/boot/loader/loader.conf": ""}},
		{SystemdBoot, map[string]string{defaultsFile: "", debianConfig: menu, loaderInfo: strings.Join(strings.Split("\x06systemd-boot 257", ""), "\x00")}},
		{OSTree, map[string]string{entriesDir + "/ostree-1.conf": "", grub2Config: "blscfg"}},
		{None, nil},
	} {
		if got := Detect(host.New(t.Context(), newTree(t, c.files).root, &change.Log{})); got != c.want {
			t.Errorf("%v is taken for %s; want %s", c.files, got, c.want)
		}
	}
}

func TestRemovalRestoresEveryByte(t *testing.T) {
	const rival, added = "isolcpus=1", plan + ` a="b c"`
	for name, files := range map[string]map[string]string{
		"Debian":                 {defaultsFile: `GRUB_CMDLINE_LINUX_DEFAULT="a ` + rival + ` b"`},
		"odd spacing":            {entryFile: "linux /vmlinuz\noptions\t a  " + rival + "   b ", defaultsFile: `GRUB_CMDLINE_LINUX=" a  b "`},
		"single quotes":          {entryFile: "linux /vmlinuz\noptions a", defaultsFile: "GRUB_CMDLINE_LINUX='a " + rival + "' # mine"},
		"no options or variable": {entryFile: "linux /vmlinuz", defaultsFile: "GRUB_TIMEOUT=5"},
		"an unquoted variable":   {entryFile: "linux /vmlinuz\noptions a\noptions " + rival, defaultsFile: "GRUB_CMDLINE_LINUX=a"},
	} {
		t.Run(name, func(t *testing.T) {
			tr := newTree(t, files)
			original := tr.files()
			tr.set(OwnerIsolation, "nohz_full=3", true)
			tr.set(OwnerIsolation, added, true)
			if line := kernelargs.Parse(strings.ReplaceAll(tr.sourced(), "'", `"`)); line.Missing(kernelargs.Parse(added)) != nil || line.Has(rival) || line.Has("nohz_full=3") {
				t.Errorf("the shell gets %s", line)
			}
			tr.set(OwnerIsolation, "", false)
			if diff := cmp.Diff(original, tr.files()); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestEditsOfOthersSurvive(t *testing.T) {
	tr := withEntry(t, "ro isolcpus=1")
	tr.set(OwnerIsolation, plan, true)
	tr.write(map[string]string{entryFile: "linux /vmlinuz\noptions " + tr.options() + " audit=1"})
	tr.set(OwnerIsolation, "", false)
	tr.wantOptions("ro audit=1 isolcpus=1")
}

func TestConflicts(t *testing.T) {
	for _, c := range []struct{ have, want, rival string }{
		{"isolcpus=2-3", plan, "isolcpus=2-3"},
		{"irqaffinity=1", plan, "irqaffinity=1"},
		{"hugepages=64", "hugepagesz=2M hugepages=8", "hugepages=64"},
		{"default_hugepagesz=1G hugepages=4", "hugepagesz=1G hugepages=8", "hugepages=4"},
		{"hugepagesz=2048K hugepages=4", "hugepagesz=2M hugepages=8", "hugepagesz=2048K hugepages=4"},
		{"hugepagesz=1G hugepages=8 console=tty0", "hugepagesz=2M hugepages=8 console=ttyS0", ""},
		{"nohz_full=2,3", plan, ""},
	} {
		for source, tr := range map[string]*tree{
			entryFile:    withEntry(t, c.have),
			defaultsFile: newTree(t, map[string]string{defaultsFile: "export X='" + c.have + "'\nGRUB_CMDLINE_LINUX=\"${Y:+$Y }${X}\""}),
		} {
			before := tr.files()
			_, _, err := tr.apply(Request{Owner: OwnerIsolation, Args: kernelargs.Parse(c.want)})
			if c.rival == "" && err != nil || c.rival != "" && (err == nil || !strings.HasSuffix(err.Error(), "have "+c.rival+" (from "+source+")") || !cmp.Equal(before, tr.files())) {
				t.Errorf("%s over %s in %s: got %v, or a file changed", c.want, c.have, source, err)
			}
		}
	}
}

func TestTuned(t *testing.T) {
	tr := withEntry(t, "ro $tuned_params")
	profile := func(name, args string) {
		tr.write(map[string]string{"/etc/tuned/active_profile": name, tunedFile: `TUNED_BOOT_CMDLINE="` + args + `"`})
	}
	var ran []string
	tr.exec = func(_ context.Context, c host.Command) (string, error) {
		ran = append(ran, strings.Join(c.Argv, " "))
		profile("", "")
		return "", nil
	}
	tr.write(map[string]string{"/usr/sbin/tuned-adm": ""})

	profile("cpu-partitioning", "skew_tick=1 nohz_full=2-3")
	tr.set(OwnerIsolation, plan, false)
	tr.wantOptions("ro $tuned_params isolcpus=managed_irq,2-3")

	profile("cpu-partitioning", "skew_tick=1 nohz_full=1-3")
	if _, _, err := tr.apply(Request{Owner: OwnerIsolation, Args: kernelargs.Parse(plan)}); err == nil || !strings.Contains(err.Error(), "nohz_full=1-3 (from the tuned profile cpu-partitioning") {
		t.Fatalf("got %v", err)
	}
	tr.set(OwnerIsolation, plan, true)
	tr.wantOptions("ro $tuned_params " + plan)
	tr.set(OwnerIsolation, "", false)
	if diff := cmp.Diff([]string{"tuned-adm off", "tuned-adm profile cpu-partitioning"}, ran); diff != "" {
		t.Error(diff)
	}
}

func TestArgumentsOfTunedThatNoEntryUsesAreAdded(t *testing.T) {
	tr := withEntry(t, "ro")
	tr.write(map[string]string{tunedFile: `TUNED_BOOT_CMDLINE="nohz_full=2-3"`})
	tr.set(OwnerIsolation, plan, false)
	tr.wantOptions("ro " + plan)
}

func TestOwnersKeepTheirOwnArguments(t *testing.T) {
	tr := withEntry(t, "ro")
	tr.set(OwnerModule, "iommu=pt isolcpus=1 nohz_full=2-3", false)
	tr.set(OwnerIsolation, plan, false)
	tr.wantOptions("ro iommu=pt " + plan)
	if _, _, err := tr.apply(Request{Owner: OwnerModule, Args: kernelargs.Line{"isolcpus=5"}}); err == nil || !strings.Contains(err.Error(), "contradicts the host's CPU plan") {
		t.Errorf("got %v", err)
	}
	tr.set(OwnerIsolation, "", false)
	tr.wantOptions("ro iommu=pt isolcpus=1 nohz_full=2-3")
}

func TestRebootRequired(t *testing.T) {
	tr := withEntry(t, "ro")
	for i, step := range []struct {
		args         string
		want, reboot bool
	}{
		{plan, true, false},
		{"", false, false},
		{plan + " iommu=pt", true, true},
		{plan + " iommu=pt", false, false},
		{plan, true, false},
		{plan + " iommu=pt", false, false},
		{"", true, true},
		{"", false, false},
	} {
		if got := tr.set(OwnerIsolation, step.args, false).RebootRequired; got != step.want {
			t.Fatalf("step %d, %q: got %v", i, step.args, got)
		}
		if step.reboot {
			tr.write(map[string]string{"/proc/cmdline": tr.options(), bootID: step.args})
		}
	}
	tr = withEntry(t, plan+" isolcpus=1")
	if !tr.set(OwnerIsolation, plan, true).RebootRequired {
		t.Error("a kernel that runs with a replaced argument needs no reboot")
	}
}

func TestOtherBootloadersAreAcceptedOnceTheyRunTheArguments(t *testing.T) {
	tr := newTree(t, map[string]string{"/boot/loader/loader.conf": "", "/proc/cmdline": "ro nohz_full=2-3"})
	var manual *ManualError
	if _, _, err := tr.apply(Request{Owner: OwnerModule, Args: kernelargs.Parse(plan)}); !errors.As(err, &manual) || !strings.HasSuffix(err.Error(), ": "+plan) {
		t.Fatalf("got %v", err)
	}
	tr.write(map[string]string{"/proc/cmdline": "ro " + plan})
	if result := tr.set(OwnerModule, plan, false); result != (Result{Bootloader: SystemdBoot}) {
		t.Errorf("got %+v", result)
	}
}

func TestRefusalsChangeNothing(t *testing.T) {
	for arg, want := range map[string]string{
		"a=" + strings.Repeat("x", maxLength): "the kernel takes 2047",
		"memmap=4G$8G":                        "add it by hand",
		"a=1\nlinux /other":                   "line break",
	} {
		tr := withEntry(t, "ro")
		before := tr.files()
		if _, _, err := tr.apply(Request{Owner: OwnerModule, Args: kernelargs.Line{arg}}); err == nil || !strings.Contains(err.Error(), want) || !cmp.Equal(before, tr.files()) {
			t.Errorf("%.20s: got %v, or a file changed; want %q", arg, err, want)
		}
	}
}

func FuzzDefaultsFile(f *testing.F) {
	f.Add("GRUB_CMDLINE_LINUX=\"a \\\n ${B:+$B }\"\nGRUB_CMDLINE_LINUX_DEFAULT='c' # d\nmenuentry 'x' --id y {\nlinux /v $a\n}\n")
	f.Add(`GRUB_CMDLINE_LINUX_DEFAULT="not closed`)
	f.Fuzz(func(t *testing.T, text string) {
		shellVariables{}.source(text)
		parseMenu(text)
		file, err := defaults(text)
		if err != nil {
			return
		}
		var texts []string
		for _, s := range file.slots {
			texts = append(texts, s.text)
		}
		if got, err := file.with(texts); err != nil || got != text && !strings.Contains(text, addedDefault) {
			t.Fatalf("%q is written back as %q, %v", text, got, err)
		}
	})
}
