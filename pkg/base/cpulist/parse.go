package cpulist

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// MaxCPU is the highest CPU number that a kernel can be built for. It also bounds what a list can make us allocate.
const MaxCPU = 8191

// Parse reads a list of CPUs, ranges and strides (0-15:2/4), separated by commas or spaces.
// It also reads sysfs files, where an unallocated mask prints as "(null)".
func Parse(text string) (Set, error) { return ParseFor(text, -1) }

// ParseFor is Parse for a machine whose highest CPU is last, which gives "N" and "all" their meaning.
func ParseFor(text string, last int) (Set, error) {
	text = strings.Trim(text, " \t\r\n\x00")
	if text == "(null)" {
		return Set{}, nil
	}
	items := strings.FieldsFunc(tighten(text), func(r rune) bool { return r == ',' || r == ' ' })
	var cpus []int
	var seen [MaxCPU + 1]bool
	for _, item := range items {
		r, err := parseRegion(item, last)
		if err != nil {
			return Set{}, fmt.Errorf("%q is not a CPU or a range such as 2-7: %w", item, err)
		}
		for cpu := r.first; cpu <= r.last; cpu++ {
			if (cpu-r.first)%r.group < r.used && !seen[cpu] {
				seen[cpu] = true
				cpus = append(cpus, cpu)
			}
		}
	}
	return Of(cpus...), nil
}

// tighten leaves single spaces, and none around an operator. A regular expression would slow every start of the shim.
func tighten(text string) string {
	text = strings.Join(strings.Fields(text), " ")
	for _, operator := range []string{"-", ":", "/"} {
		text = strings.ReplaceAll(strings.ReplaceAll(text, " "+operator, operator), operator+" ", operator)
	}
	return text
}

// region is first-last:used/group, which takes the first used CPUs of every group.
type region struct{ first, last, used, group int }

func parseRegion(item string, last int) (region, error) {
	span, stride, strided := strings.Cut(item, ":")
	if strings.EqualFold(span, "all") {
		span = "0-N"
	}
	from, to, ranged := strings.Cut(span, "-")
	used, group, _ := strings.Cut(stride, "/")
	if !ranged {
		if strided {
			return region{}, errors.New("a stride needs a range, as in 0-15:2/4")
		}
		to = from
	}
	if !strided {
		used, group = "1", "1"
	}
	var numbers [4]int
	for i, word := range []string{from, to, used, group} {
		var err error
		if numbers[i], err = parseNumber(word, last); err != nil {
			return region{}, err
		}
	}
	r := region{numbers[0], numbers[1], numbers[2], numbers[3]}
	switch {
	case r.first > r.last:
		return region{}, fmt.Errorf("it runs backwards, from %d to %d", r.first, r.last)
	case r.group == 0 || r.used > r.group:
		return region{}, fmt.Errorf("a stride cannot use %d of every %d CPUs", r.used, r.group)
	}
	return r, nil
}

func parseNumber(word string, last int) (int, error) {
	if word == "N" {
		if last < 0 {
			return 0, errors.New("the machine's last CPU is not known here")
		}
		return min(last, MaxCPU), nil
	}
	if word == "" {
		return 0, errors.New("a number is missing")
	}
	n, err := strconv.ParseUint(word, 10, 31)
	if errors.Is(err, strconv.ErrSyntax) {
		return 0, fmt.Errorf("%q is not a number", word)
	}
	if err != nil || n > MaxCPU {
		return 0, fmt.Errorf("no kernel has a CPU above %d", MaxCPU)
	}
	return int(n), nil
}
