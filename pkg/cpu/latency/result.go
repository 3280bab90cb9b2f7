// Package latency measures a node's exclusive cores with rt-tests, and describes what was found.
package latency

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// HolderPrefix starts the name of each pod that holds cores for a test. They are in HolderNamespace.
const HolderPrefix, HolderNamespace = "pinion-latency-", "kube-system"

// Result is one node's, and the content of its JSON file.
type Result struct {
	Version int    `json:"version"`
	Node    string `json:"node"`
	Kernel  string `json:"kernel"`
	Started string `json:"started"`
	// Seconds is how long each tool ran.
	Seconds int   `json:"seconds"`
	CPUs    []CPU `json:"cpus"`
}

// CPU is one hardware thread's part.
type CPU struct {
	CPU int `json:"cpu"`
	// Tools has each tool's measurement, by its name.
	Tools map[string]Measurement `json:"tools"`
	// Interrupts counts each that arrived while they ran, and Threads how often each other thread was seen to have run.
	Interrupts map[string]int64 `json:"interrupts"`
	Threads    map[string]int64 `json:"threads"`
}

// Measurement is in microseconds. Its histogram counts the samples by their length, and lacks those beyond the tool's last bucket.
type Measurement struct {
	Min       float64       `json:"min"`
	Avg       float64       `json:"avg"`
	Max       float64       `json:"max"`
	Histogram map[int]int64 `json:"histogram"`
}

// Tools are those that a test runs, in their order.
var Tools = []string{"oslat", "cyclictest"}

// Worst is the longest delay that any tool saw.
func (c CPU) Worst() (worst float64) {
	for _, m := range c.Tools {
		worst = max(worst, m.Max)
	}
	return worst
}

// String is the CPU's line in a run's output.
func (c CPU) String() string {
	var worst []string
	for _, tool := range Tools {
		worst = append(worst, fmt.Sprintf("%s %.0f us", tool, c.Tools[tool].Max))
	}
	return fmt.Sprintf("CPU %d: %s; interrupts: %s; threads: %s", c.CPU, strings.Join(worst, ", "), busiest(c.Interrupts), busiest(c.Threads))
}

func busiest(counts map[string]int64) string {
	const most = 6
	names := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b)) })
	var items []string
	for _, name := range names[:min(len(names), most)] {
		items = append(items, fmt.Sprintf("%s x%d", name, counts[name]))
	}
	if len(names) > most {
		items = append(items, fmt.Sprintf("and %d more", len(names)-most))
	}
	return cmp.Or(strings.Join(items, ", "), "none")
}
