package feature

import "maps"

// Report is what features add to a host's status: what its Node must come to show, and what must go from it.
type Report struct {
	// Capacity is what the Node will have allocatable, and Labels are those that a feature's own program will set.
	Capacity map[string]int64  `json:"capacity,omitempty"`
	Labels   map[string]string `json:"labels,omitempty"`
	// Hugepages maps a resource such as hugepages-2Mi to the capacity in bytes that the Node will show.
	Hugepages map[string]int64 `json:"hugepages,omitempty"`
	// Taints, each as key=value:Effect, take an administrator to set.
	Taints []string `json:"taints,omitempty"`

	// These name what an administrator should remove from the Node, where it is there.
	StaleResources   []string `json:"stale_resources,omitempty"`
	StaleLabels      []string `json:"stale_labels,omitempty"`
	StaleTaints      []string `json:"stale_taints,omitempty"`
	StaleAnnotations []string `json:"stale_annotations,omitempty"`
	StaleConditions  []string `json:"stale_conditions,omitempty"`

	// Unserved names the resources that this host gives to no container, but for those of the pods in Kept.
	Unserved []string `json:"unserved,omitempty"`
	// Kept holds the UIDs of the pods that were running when a resource was withdrawn, and so still have it.
	Kept []string `json:"kept,omitempty"`

	// Summary holds the host's cells in the table that ends a run, by heading.
	Summary map[string]string `json:"summary,omitempty"`
}

// Add takes in another feature's report.
func (r *Report) Add(other Report) {
	r.Capacity, r.Hugepages = union(r.Capacity, other.Capacity), union(r.Hugepages, other.Hugepages)
	r.Labels, r.Summary = union(r.Labels, other.Labels), union(r.Summary, other.Summary)
	r.Taints = append(r.Taints, other.Taints...)
	r.StaleResources = append(r.StaleResources, other.StaleResources...)
	r.StaleLabels = append(r.StaleLabels, other.StaleLabels...)
	r.StaleTaints = append(r.StaleTaints, other.StaleTaints...)
	r.StaleAnnotations = append(r.StaleAnnotations, other.StaleAnnotations...)
	r.StaleConditions = append(r.StaleConditions, other.StaleConditions...)
	r.Unserved, r.Kept = append(r.Unserved, other.Unserved...), append(r.Kept, other.Kept...)
}

func union[V any](a, b map[string]V) map[string]V {
	if a == nil {
		return maps.Clone(b)
	}
	maps.Copy(a, b)
	return a
}
