package kernelargs

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"pinion/pkg/base/cpulist"
)

// IsolationKeys are the arguments that say which CPUs are isolated.
var IsolationKeys = []string{"isolcpus", "nohz_full", "rcu_nocbs", "irqaffinity", affinityKey}

// affinityKey is systemd's own, and systemd ignores a list with a stride.
const affinityKey = "systemd.cpu_affinity"

// HugepageKeys are the arguments that reserve hugepages.
var HugepageKeys = []string{"hugepagesz", "hugepages"}

// Settings returns the kernel's arguments in the units in which they have a meaning:
// each alone, except that hugepages goes with the hugepagesz before it.
func (l Line) Settings() []Line {
	var settings []Line
	for _, group := range l.groups() {
		settings = append(settings, l.at(group))
	}
	return settings
}

// groups returns the indexes of each setting's arguments.
func (l Line) groups() [][]int {
	var groups [][]int
	size := -1
	for i, arg := range l.Kernel() {
		switch key := Key(arg); {
		case key == "hugepages" && size >= 0:
			groups[size], size = append(groups[size], i), -1
			continue
		case key == "hugepagesz":
			size = len(groups)
		case key == "default_hugepagesz":
			size = -1
		}
		groups = append(groups, []int{i})
	}
	return groups
}

func (l Line) at(indexes []int) Line {
	args := make(Line, len(indexes))
	for i, index := range indexes {
		args[i] = l[index]
	}
	return args
}

// AffinityForConfig returns the CPUs for systemd's configuration where the line isolates pools but has no room to tell systemd.
func (l Line) AffinityForConfig() (cpus cpulist.Set) {
	if args := l.WithKeys("irqaffinity", affinityKey); len(args) == 1 && Key(args[0]) != affinityKey {
		_, list := Split(args[0])
		cpus, _ = cpulist.Parse(list) // A list that does not parse isolates nothing.
	}
	return cpus
}

// Same reports whether both lines have the same arguments in the same order.
func (l Line) Same(other Line) bool { return slices.EqualFunc(l, other, Same) }

// canonical writes the value of an isolation argument in one way, so that 2,3 equals 2-3.
func canonical(key, value string) string {
	if key == "isolcpus" {
		if isol, err := ParseIsolCPUs(value, -1); err == nil {
			return strings.Join(append(slices.Sorted(slices.Values(isol.Flags)), isol.CPUs.String()), ",")
		}
	} else if slices.Contains(IsolationKeys, key) && (key != affinityKey || !strings.Contains(value, ":")) {
		if cpus, err := cpulist.Parse(value); err == nil {
			return cpus.String()
		}
	}
	return value
}

// Validate says why text cannot be added to a command line as one argument.
func Validate(arg string) error {
	switch {
	case strings.ContainsFunc(arg, func(r rune) bool { return r > unicode.MaxASCII || unicode.IsControl(r) }):
		return errors.New("holds a line break or another character that is not printable ASCII")
	case strings.Count(arg, `"`)%2 != 0:
		return errors.New("has a quote that is not closed")
	case !slices.Equal(Parse(arg), Line{arg}):
		return errors.New(`is not one argument: give each its own list item, and quote a value with spaces as key="a b"`)
	case Key(arg) == "":
		return errors.New("has no name")
	case Same(arg, "--"):
		return errors.New("would hand every later argument to init")
	case strings.ContainsAny(arg, `\'`):
		return errors.New("holds a backslash or an apostrophe, which GRUB does not pass on unchanged")
	}
	return nil
}

// IsolCPUs is the value of one isolcpus argument.
type IsolCPUs struct {
	// Flags are the kinds of isolation. The kernel takes none for "domain", and so does ParseIsolCPUs.
	Flags []string
	CPUs  cpulist.Set
}

// ParseIsolCPUs reads a value such as "managed_irq,domain,4-N" on a machine whose highest CPU is last.
func ParseIsolCPUs(value string, last int) (IsolCPUs, error) {
	var isol IsolCPUs
	items := strings.Split(value, ",")
	for len(items) > 0 && isFlag(items[0]) {
		isol.Flags, items = append(isol.Flags, items[0]), items[1:]
	}
	if len(isol.Flags) == 0 {
		isol.Flags = []string{"domain"}
	}
	var err error
	if isol.CPUs, err = cpulist.ParseFor(strings.Join(items, ","), last); err != nil {
		return IsolCPUs{}, fmt.Errorf("read isolcpus=%s: %w", value, err)
	}
	return isol, nil
}

func isFlag(item string) bool {
	return item != "" && item != "all" && unicode.IsLower(rune(item[0])) && !strings.ContainsAny(item, "-:")
}

// Has reports whether the argument asks for that kind of isolation.
func (i IsolCPUs) Has(flag string) bool { return slices.Contains(i.Flags, flag) }
