package kernelargs

import (
	"slices"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	got := Parse(" root=/dev/sda1\tdyndbg=\"file a.c +p\"  \"acpi_osi=Windows 2020\" quiet -- single\n")
	want := Line{"root=/dev/sda1", `dyndbg="file a.c +p"`, `"acpi_osi=Windows 2020"`, "quiet", "--", "single"}
	if !slices.Equal(got, want) {
		t.Fatalf("got %q", got)
	}
	if got.Has("single") {
		t.Error("an argument for init counts as the kernel's")
	}
	if text := got[3:].Append(Line{"a=1"}).String(); text != "quiet a=1 -- single" {
		t.Errorf("Append gave %q", text)
	}
}

func TestSame(t *testing.T) {
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{`a="b c"`, `"a=b c"`, true},
		{"nohz-full=2,3", "nohz_full=2-3", true},
		{"isolcpus=2-3", "isolcpus=domain,2,3", true},
		{"isolcpus=domain,managed_irq,2", "isolcpus=managed_irq,domain,2", true},
		{"isolcpus=2-3", "isolcpus=managed_irq,2-3", false},
		{"nohz_full=2-N", "nohz_full=2", false},
		{"irqaffinity=0-6:1/2", "irqaffinity=0,2,4,6", true},
		{"systemd.cpu_affinity=0-6:1/2", "systemd.cpu_affinity=0,2,4,6", false},
		{"mem=2,3", "mem=2-3", false},
	} {
		if Same(c.a, c.b) != c.same {
			t.Errorf("Same(%s, %s) is not %v", c.a, c.b, c.same)
		}
	}
}

func TestHugepageCountsGoWithTheirSize(t *testing.T) {
	line := Parse("hugepagesz=1G quiet hugepages=4 hugepagesz=2M hugepages=4")
	if got := line.Without(Parse("hugepagesz=1G hugepages=4")).String(); got != "quiet hugepagesz=2M hugepages=4" {
		t.Errorf("Without left %q", got)
	}
	if got := line.Missing(Parse("hugepagesz=2M hugepages=4 hugepagesz=32M hugepages=4 quiet")).String(); got != "hugepagesz=32M hugepages=4" {
		t.Errorf("Missing gave %q", got)
	}
}

func TestParseIsolCPUs(t *testing.T) {
	for value, want := range map[string]string{
		"2-3":                 "domain 2-3",
		"managed_irq,2-3,6":   "managed_irq 2-3,6",
		"nohz,domain,4-N":     "nohz,domain 4-7",
		"managed_irq,all:1/4": "managed_irq 0,4",
	} {
		isol, err := ParseIsolCPUs(value, 7)
		if got := strings.Join(isol.Flags, ",") + " " + isol.CPUs.String(); err != nil || got != want {
			t.Errorf("%s gave %q, %v; want %q", value, got, err, want)
		}
	}
}

func TestValidate(t *testing.T) {
	for arg, want := range map[string]string{
		"":         "not one argument",
		"a=1 b=2":  "not one argument",
		"a=1\nb=2": "line break",
		`a="b`:     "not closed",
		"=1":       "no name",
		"--":       "to init",
		`a=b\c`:    "backslash",
	} {
		if err := Validate(arg); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Validate(%q) = %v; want %q", arg, err, want)
		}
	}
	for _, arg := range []string{"quiet", `dyndbg="file a.c +p"`, "memmap=4G$8G"} {
		if err := Validate(arg); err != nil {
			t.Errorf("Validate(%q) = %v", arg, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"", `a b="c d" -- e`, "isolcpus=managed_irq,1-N hugepagesz=1G hugepages=2", `"`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		line := Parse(text)
		if again := Parse(line.String()); !slices.Equal(again, line) {
			t.Fatalf("%q reads back as %q", line, again)
		}
		if missing := line.Missing(line); missing != nil {
			t.Fatalf("%q lacks its own %q", line, missing)
		}
		added := Line{"nohz_full=2-3", "hugepagesz=1G", "hugepages=2"}
		if line.Append(added).Missing(added) != nil || !slices.Equal(line.Append(added).Without(added), line) {
			t.Fatalf("adding to %q and removing gives %q", line, line.Append(added).Without(added))
		}
	})
}
