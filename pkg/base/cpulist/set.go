// Package cpulist reads and writes sets of CPUs in the kernel's list and mask notations.
package cpulist

import "k8s.io/utils/cpuset"

// Set is an immutable set of CPU numbers. In JSON and YAML it is a list such as "0-3,8".
// The zero value is the empty set. Contains, IsEmpty, Size, List and String are CPUSet's: List is in ascending order,
// and String has plain numbers and ranges, which every kernel and engine accepts.
type Set struct{ cpuset.CPUSet }

// Of returns the set of the given CPUs.
func Of(cpus ...int) Set { return Set{cpuset.New(cpus...)} }

// Union returns the CPUs that are in s or in any of the others.
func (s Set) Union(others ...Set) Set {
	sets := make([]cpuset.CPUSet, len(others))
	for i, other := range others {
		sets[i] = other.CPUSet
	}
	return Set{s.CPUSet.Union(sets...)}
}

// Intersection returns the CPUs that are in both sets.
func (s Set) Intersection(other Set) Set { return Set{s.CPUSet.Intersection(other.CPUSet)} }

// Difference returns the CPUs of s that are not in other.
func (s Set) Difference(other Set) Set { return Set{s.CPUSet.Difference(other.CPUSet)} }

// Overlaps reports whether the sets have a CPU in common.
func (s Set) Overlaps(other Set) bool { return !s.Intersection(other).IsEmpty() }

// IsSubsetOf reports whether every CPU of s is in other.
func (s Set) IsSubsetOf(other Set) bool { return s.CPUSet.IsSubsetOf(other.CPUSet) }

// Equal reports whether both sets hold the same CPUs.
func (s Set) Equal(other Set) bool { return s.Size() == other.Size() && s.IsSubsetOf(other) }

// First returns the lowest CPU, or -1 for the empty set.
func (s Set) First() int {
	if s.IsEmpty() {
		return -1
	}
	return s.List()[0]
}

// Last returns the highest CPU, or -1 for the empty set.
func (s Set) Last() int {
	if s.IsEmpty() {
		return -1
	}
	return s.List()[s.Size()-1]
}

// MarshalText implements encoding.TextMarshaler.
func (s Set) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Set) UnmarshalText(text []byte) (err error) {
	*s, err = Parse(string(text))
	return err
}
