package latency

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"pinion/pkg/base/cpulist"
)

// counts holds a number for each name on each CPU.
type counts map[int]map[string]int64

func (c counts) add(cpu int, name string, n int64) {
	if n <= 0 {
		return
	}
	if c[cpu] == nil {
		c[cpu] = map[string]int64{}
	}
	c[cpu][name] += n
}

// readInterrupts parses /proc/interrupts, which has a column for each online CPU.
func readInterrupts(text string) counts {
	found := counts{}
	header, rows, _ := strings.Cut(text, "\n")
	columns := strings.Fields(header)
	for row := range strings.Lines(rows) {
		fields := strings.Fields(row)
		if len(fields) <= len(columns)+1 {
			continue
		}
		name, words := strings.TrimSuffix(fields[0], ":"), fields[len(columns)+1:]
		if _, err := strconv.Atoi(name); err == nil {
			// A device's name follows that of its controller.
			name += " (" + words[len(words)-1] + ")"
		} else if strings.HasPrefix(name, "IPI") {
			name = strings.Join(words, " ")
		}
		for i, column := range columns {
			cpu, _ := strconv.Atoi(strings.TrimPrefix(column, "CPU"))
			n, _ := strconv.ParseInt(fields[i+1], 10, 64)
			found.add(cpu, name, n)
		}
	}
	return found
}

// threads notices which have run on some CPUs. The kernel shows only where each ran last, so one that comes and goes between two
// looks is missed.
type threads struct {
	root string
	cpus cpulist.Set
	// last has how far each thread on those CPUs had got. It is nil before the first look.
	last map[string]progress
	ran  counts
}

type progress struct{ switches, ticks int64 }

func (t *threads) look() {
	const userTime, systemTime, processor = 14 - 3, 15 - 3, 39 - 3
	number := func(text string) int64 { n, _ := strconv.ParseInt(strings.TrimSpace(text), 10, 64); return n }
	now := map[string]progress{}
	dirs, _ := filepath.Glob(filepath.Join(t.root, "proc/[0-9]*/task/[0-9]*"))
	for _, dir := range dirs {
		data, _ := os.ReadFile(dir + "/stat") // The thread may have ended.
		stat := string(data)
		start, end := strings.IndexByte(stat, '('), strings.LastIndexByte(stat, ')')
		fields := strings.Fields(stat[end+1:])
		if start < 0 || len(fields) <= processor || !t.cpus.Contains(int(number(fields[processor]))) || slices.Contains(Tools, stat[start+1:end]) {
			continue
		}
		p := progress{ticks: number(fields[userTime]) + number(fields[systemTime])}
		status, _ := os.ReadFile(dir + "/status")
		for line := range strings.Lines(string(status)) {
			if _, value, found := strings.Cut(line, "voluntary_ctxt_switches:"); found {
				p.switches += number(value)
			}
		}
		if now[dir] = p; t.last != nil && p != t.last[dir] {
			t.ran.add(int(number(fields[processor])), stat[start+1:end], max(p.switches-t.last[dir].switches, 1))
		}
	}
	t.last = now
}
