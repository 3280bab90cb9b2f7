package settings

import (
	"encoding/json"
	"reflect"
	"strings"
	"time"

	"pinion/pkg/base/decode"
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

// MarshalText writes the duration with its units.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText reads what MarshalText writes.
func (d *Duration) UnmarshalText(text []byte) (err error) {
	d.Duration, err = time.ParseDuration(string(text))
	return err
}

// Decode reads a number or a map.
func (c *Count) Decode(value any, tag reflect.StructTag) *decode.Mistake {
	bad := decode.Wrong(value, tag, "a count", "write a whole number, or a map of NUMA node to number such as {0: 4, 1: 2}")
	if n, ok := decode.Integer(value); ok && n >= 0 {
		*c = CountOf(n)
		return nil
	}
	nodes, ok := value.(map[string]any)
	if !ok {
		return bad
	}
	*c = Count{PerNode: map[int]int{}}
	for key, item := range nodes {
		node, isNode := decode.Integer(key)
		n, isCount := decode.Integer(item)
		if !isNode || !isCount || node < 0 || n < 0 {
			bad.Message = "the map must hold NUMA node numbers and counts, none below zero"
			return bad
		}
		c.PerNode[node] = n
	}
	return nil
}

// Decode reads text, a number or a list of either.
func (l *CPUList) Decode(value any, tag reflect.StructTag) *decode.Mistake {
	if text, ok := value.(string); ok {
		value = decode.Structured(decode.Trim(text))
	}
	items, ok := value.([]any)
	if !ok {
		items = []any{value}
	}
	parts := make([]string, len(items))
	for i, item := range items {
		if parts[i], ok = decode.Scalar(item); !ok {
			return decode.Wrong(value, tag, "a CPU list", "write it like 2-5,8")
		}
	}
	*l = CPUList(strings.Join(parts, ","))
	return nil
}

// Decode reads seconds, or a time with units.
func (d *Duration) Decode(value any, tag reflect.StructTag) *decode.Mistake {
	text, _ := decode.Scalar(value)
	text = strings.ToLower(strings.ReplaceAll(text, " ", ""))
	err := d.UnmarshalText([]byte(text))
	if err != nil {
		err = d.UnmarshalText([]byte(text + "s"))
	}
	if err != nil || d.Duration < 0 {
		return decode.Wrong(value, tag, "a duration", "write seconds, or a time such as 6m30s")
	}
	return nil
}
