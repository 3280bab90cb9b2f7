package topology

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"pinion/pkg/base/cpulist"
)

// row is one CPU of lscpu's table, by lower-case column name. Unknown values are absent.
type row map[string]string

// ParseLscpu reads the output of lscpu -p or lscpu -e, with any columns that include CPU and Core.
func ParseLscpu(text string) (Topology, error) {
	var header []string
	var threads []thread
	var rows []row
	seen := map[int]bool{}
	for i, line := range strings.Split(strings.TrimPrefix(text, "\ufeff"), "\n") {
		line = strings.TrimSpace(line)
		if columns := headerOf(line); columns != nil {
			header = columns
			continue
		}
		// What stands before the header is lscpu's comment, or the prompt of a pasted terminal.
		if header == nil || line == "" || line[0] == '#' {
			continue
		}
		r, t, err := parseRow(header, line)
		switch {
		case err != nil:
			return Topology{}, fmt.Errorf("line %d: %w", i+1, err)
		case seen[t.cpu]:
			return Topology{}, fmt.Errorf("line %d: CPU %d is listed twice", i+1, t.cpu)
		case r.online():
			threads, rows = append(threads, t), append(rows, r)
		}
		seen[t.cpu] = true
	}
	if header == nil {
		return Topology{}, errors.New("no header with the columns CPU and Core; save the whole output of lscpu -p or lscpu -e")
	}
	groupThreads(threads, rows)
	return build(threads)
}

func headerOf(line string) []string {
	columns := cells(strings.ToLower(strings.TrimSpace(strings.TrimPrefix(line, "#"))))
	if slices.Contains(columns, "cpu") && slices.Contains(columns, "core") {
		return columns
	}
	return nil
}

// cells splits a line of lscpu -p at commas and one of lscpu -e at spaces, where a comma can be a decimal mark.
func cells(line string) []string {
	if fields := strings.Fields(line); len(fields) > 1 && !strings.Contains(fields[0], ",") {
		return fields
	}
	return strings.Split(line, ",")
}

func parseRow(header []string, line string) (row, thread, error) {
	r := row{}
	values := cells(line)
	for i, value := range values[:min(len(values), len(header))] {
		// The caches can share one column, as in L1d:L1i:L2:L3.
		names, parts := strings.Split(header[i], ":"), strings.Split(value, ":")
		for j, part := range parts[:min(len(parts), len(names))] {
			if part != "" && part != "-" {
				r[names[j]] = part
			}
		}
	}
	t := thread{node: NoNode}
	var err error
	if t.cpu, err = strconv.Atoi(r["cpu"]); err != nil || t.cpu < 0 || t.cpu > cpulist.MaxCPU {
		return nil, t, fmt.Errorf("%q is not a CPU number", r["cpu"])
	}
	if node, ok := r["node"]; ok {
		if t.node, err = strconv.Atoi(node); err != nil || t.node < 0 {
			return nil, t, fmt.Errorf("%q is not a NUMA node", node)
		}
	}
	t.socket, _ = strconv.Atoi(r["socket"]) // Without the column, all cores count as socket 0.
	if len(values) <= slices.Index(header, "core") {
		return nil, t, fmt.Errorf("CPU %d has no Core column", t.cpu)
	}
	return r, t, nil
}

func (r row) online() bool {
	state := strings.ToLower(r["online"])
	return r["core"] != "" && state != "no" && state != "n"
}

// sameCore tells siblings from cores of another kind, whose ids start again at 0: siblings share a private cache.
// Any one of them will do, since AMD's modules have an L1d for each thread.
func (r row) sameCore(other row) bool {
	known := false
	for _, cache := range []string{"l1d", "l1i", "l2"} {
		if r[cache] != "" && r[cache] == other[cache] {
			return true
		}
		known = known || r[cache] != ""
	}
	return !known && r["maxmhz"] == other["maxmhz"]
}

func (r row) lastCache() string {
	for _, cache := range []string{"l3", "l2"} {
		if id := r[cache]; id != "" {
			return r["socket"] + "/" + cache + "/" + id
		}
	}
	return r["socket"]
}

// groupThreads finds each thread's core and, from the best evidence that the columns hold, its speed.
func groupThreads(threads []thread, rows []row) {
	firsts := map[string][]int{}
	size := map[string]int{}
	kinds := make([]int, len(rows))
	kind, inKind := 0, map[string]bool{}
	for i, r := range rows {
		id := r["node"] + "/" + r["socket"] + "/" + r["core"]
		at := slices.IndexFunc(firsts[id], func(first int) bool { return r.sameCore(rows[first]) })
		if at < 0 {
			at, firsts[id] = len(firsts[id]), append(firsts[id], i)
			if inKind[id] {
				kind, inKind = kind+1, map[string]bool{}
			}
			inKind[id] = true
		}
		kinds[i] = kind
		threads[i].coreKey, threads[i].cacheKey = fmt.Sprint(id, "/", at), r.lastCache()
		size[threads[i].coreKey]++
	}
	for i, r := range rows {
		mhz, _, _ := strings.Cut(strings.ReplaceAll(r["maxmhz"], ",", "."), ".")
		threads[i].capacity, _ = strconv.Atoi(mhz)
		if threads[i].capacity <= 0 {
			// Intel's performance cores are those with SMT, and Arm's firmware lists the slower kinds first.
			threads[i].capacity = size[threads[i].coreKey] << min(kinds[i], 8)
		}
	}
}
