package kernelargs

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"pinion/pkg/base/cpulist"
)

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
