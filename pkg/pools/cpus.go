package pools

import (
	"fmt"
	"strconv"
	"strings"

	"k8s.io/utils/cpuset"
)

// maxCPU is far above any kernel's limit. It keeps a list such as 0-9999999999 from filling memory.
const maxCPU = 1 << 16

// CPUs is a set of CPU or NUMA node ids that is stored as the kernel's list syntax.
type CPUs struct{ cpuset.CPUSet }

// ParseCPUs reads a plain list such as 0-3,8.
func ParseCPUs(list string) (CPUs, error) {
	list = strings.TrimSpace(list)
	for number := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' || r == '-' }) {
		if id, err := strconv.Atoi(number); err != nil || id > maxCPU {
			return CPUs{}, fmt.Errorf("%q is not a CPU list", list)
		}
	}
	set, err := cpuset.Parse(list)
	if err != nil {
		return CPUs{}, fmt.Errorf("%q is not a CPU list: %w", list, err)
	}
	return CPUs{set}, nil
}

// IsZero lets encoding/json leave an empty set out.
func (c CPUs) IsZero() bool { return c.IsEmpty() }

// MarshalText implements encoding.TextMarshaler.
func (c CPUs) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (c *CPUs) UnmarshalText(text []byte) (err error) {
	*c, err = ParseCPUs(string(text))
	return err
}
