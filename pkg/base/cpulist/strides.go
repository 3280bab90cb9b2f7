package cpulist

import (
	"fmt"
	"strings"
)

// Strided returns the set with evenly spaced ranges folded into strides, as in 2-120:1/2.
// The kernel's arguments take that form; systemd and the engines do not.
func (s Set) Strided() string {
	// Fewer ranges than this are as short without a stride. Interleaved NUMA nodes repeat within a few ranges.
	const fewest, longestPattern = 4, 8
	runs := s.runs()
	var items []string
	for i, first := range runs {
		if first.length == 0 {
			continue
		}
		skip, count := 1, 1
		for k := 1; k <= longestPattern; k++ {
			if n := repeats(runs[i:], k); n >= fewest && n > count {
				skip, count = k, n
			}
		}
		switch last := runs[i+(count-1)*skip].start + first.length - 1; {
		case count > 1:
			items = append(items, fmt.Sprintf("%d-%d:%d/%d", first.start, last, first.length, runs[i+skip].start-first.start))
		case first.length > 1:
			items = append(items, fmt.Sprintf("%d-%d", first.start, last))
		default:
			items = append(items, fmt.Sprint(last))
		}
		for n := range count {
			runs[i+n*skip].length = 0
		}
	}
	return strings.Join(items, ",")
}

// run is consecutive CPUs.
type run struct{ start, length int }

func (s Set) runs() (runs []run) {
	for _, cpu := range s.List() {
		if i := len(runs) - 1; i >= 0 && runs[i].start+runs[i].length == cpu {
			runs[i].length++
		} else {
			runs = append(runs, run{cpu, 1})
		}
	}
	return runs
}

// repeats counts how often the first run recurs at one distance, as every skip-th run.
func repeats(runs []run, skip int) int {
	n := 1
	for n*skip < len(runs) && runs[n*skip] == (run{runs[0].start + n*(runs[skip].start-runs[0].start), runs[0].length}) {
		n++
	}
	return n
}
