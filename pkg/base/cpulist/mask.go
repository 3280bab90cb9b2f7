package cpulist

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const wordBits = 32

// Mask returns the set as comma-separated 32-bit hexadecimal words, the highest first.
func (s Set) Mask() string {
	words := make([]uint32, max(s.Last(), 0)/wordBits+1)
	for _, cpu := range s.List() {
		words[cpu/wordBits] |= 1 << (cpu % wordBits)
	}
	slices.Reverse(words)
	// The top word has no padding, as the kernel itself prints it.
	parts := []string{fmt.Sprintf("%x", words[0])}
	for _, word := range words[1:] {
		parts = append(parts, fmt.Sprintf("%08x", word))
	}
	return strings.Join(parts, ",")
}

// ParseMask reads a hexadecimal mask such as /proc/irq/default_smp_affinity.
func ParseMask(text string) (Set, error) {
	text = strings.TrimSpace(text)
	words := strings.Split(text, ",")
	if len(words)*wordBits > MaxCPU+1 {
		return Set{}, fmt.Errorf("a mask of %d words is wider than any kernel's", len(words))
	}
	slices.Reverse(words)
	var cpus []int
	for i, word := range words {
		bits, err := strconv.ParseUint(word, 16, wordBits)
		if err != nil {
			return Set{}, fmt.Errorf("%q is not a CPU mask: %w", text, err)
		}
		for bit := range wordBits {
			if bits&(1<<bit) != 0 {
				cpus = append(cpus, i*wordBits+bit)
			}
		}
	}
	return Of(cpus...), nil
}
