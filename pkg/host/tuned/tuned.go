// Package tuned keeps a host's record of the tunings that an inventory has ever set on it. Those follow the inventory from
// then on, back to their defaults too, while a key that it never set stays the operator's.
package tuned

import (
	"pinion/pkg/base/ordered"
	"pinion/pkg/host"
)

const state = "tuned"

// Begun is false on a node that was built when tunings were not applied, until they are.
func Begun(h *host.Host) bool {
	known, err := h.LoadState(state, new([]string))
	return known || err != nil // Record reports the damage.
}

// Ever returns the tunings on record together with those that are set now.
func Ever(h *host.Host, now []string) (names []string, err error) {
	_, err = h.LoadState(state, &names)
	return ordered.Unique(names, now), err
}

// Record adds the tunings that are set now.
func Record(h *host.Host, now []string) error {
	names, err := Ever(h, now)
	if err != nil {
		return err
	}
	return h.SaveState(state, names)
}
