package settings

import (
	"encoding/json"
	"fmt"
	"time"
)

// CPUList is a list of CPUs in the kernel's syntax, such as "2-5,8" or "4-N".
type CPUList string

// Count is a number of cores or pages, in total or for each NUMA node. The zero value means unset.
type Count struct {
	// Total is the number where no NUMA node is named. It is nil otherwise.
	Total *int
	// PerNode maps NUMA node to number. It is nil for a plain number.
	PerNode map[int]int
}

// CountOf returns a plain number as a Count.
func CountOf(n int) Count { return Count{Total: &n} }

// IsSet reports whether the count was given, even as zero.
func (c Count) IsSet() bool { return c.Total != nil || c.PerNode != nil }

// Sum is the number over all NUMA nodes.
func (c Count) Sum() int {
	if c.Total != nil {
		return *c.Total
	}
	sum := 0
	for _, n := range c.PerNode {
		sum += n
	}
	return sum
}

// MarshalJSON writes a number, a map or null.
func (c Count) MarshalJSON() ([]byte, error) {
	if c.PerNode != nil {
		return json.Marshal(c.PerNode)
	}
	return json.Marshal(c.Total)
}

// UnmarshalJSON reads what MarshalJSON writes.
func (c *Count) UnmarshalJSON(data []byte) error {
	*c = Count{}
	if len(data) > 0 && data[0] == '{' {
		return json.Unmarshal(data, &c.PerNode)
	}
	return json.Unmarshal(data, &c.Total)
}

// Duration is a time that inventories give as seconds or as "6m30s".
type Duration struct{ time.Duration }

// MarshalJSON writes the duration as text.
func (d Duration) MarshalJSON() ([]byte, error) { return json.Marshal(d.String()) }

// UnmarshalJSON reads what MarshalJSON writes.
func (d *Duration) UnmarshalJSON(data []byte) error {
	var text string
	if err := json.Unmarshal(data, &text); err != nil {
		return err
	}
	parsed, err := time.ParseDuration(text)
	if err != nil {
		return fmt.Errorf("read duration: %w", err)
	}
	d.Duration = parsed
	return nil
}
