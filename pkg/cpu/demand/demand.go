// Package demand reads a pod's requests for cpu as kubelet's static policy and the scheduler do.
package demand

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"

	"pinion/pkg/base/names"
	"pinion/pkg/cpu/agent/config"
)

// Pod is the part of one that decides its demand. It decodes from the API's JSON, whose own types would cost the agent 4 MiB.
type Pod struct {
	Metadata struct{ Namespace, Name, UID string }
	Spec     struct {
		InitContainers, Containers []Container
		Resources                  Resources
		Overhead                   map[string]resource.Quantity
	}
	Status struct{ Phase, QOSClass string }
}

// Container is one of a Pod's. An init container that always restarts is a sidecar.
type Container struct {
	Name, RestartPolicy string
	Resources           Resources
}

// Resources are a container's, or a whole pod's.
type Resources struct{ Requests map[string]resource.Quantity }

func millis(amounts map[string]resource.Quantity) int64 { return new(amounts["cpu"]).MilliValue() }

// Whole is a container to which the static policy gives CPUs of its own.
type Whole struct {
	Container string
	CPUs      int64
}

// Demand is one pod's.
type Demand struct {
	// Whole leaves out the init containers that run to completion.
	Whole []Whole
	// OrdinaryMillis is the rest of what the scheduler counts.
	OrdinaryMillis int64
	// ForAgent says that the pod asks for one of the agent's resources, so that it was written for Pinion.
	ForAgent bool
}

// Of returns a pod's demand. One that has ended has none.
func Of(pod Pod) (d Demand) {
	if pod.Status.Phase == "Succeeded" || pod.Status.Phase == "Failed" {
		return d
	}
	spec := pod.Spec
	pinnable := pod.Status.QOSClass == "Guaranteed" && len(spec.Resources.Requests) == 0
	// An init container runs beside the sidecars before it, and the scheduler counts the most that ever runs at once.
	var lasting, peak, pinned int64
	for i, c := range slices.Concat(spec.InitContainers, spec.Containers) {
		asked := millis(c.Resources.Requests)
		d.ForAgent = d.ForAgent || slices.ContainsFunc(config.Resources, func(name string) bool { _, asks := c.Resources.Requests[name]; return asks })
		if peak = max(peak, lasting+asked); i < len(spec.InitContainers) && c.RestartPolicy != "Always" {
			continue
		}
		if lasting += asked; pinnable && asked > 0 && asked%1000 == 0 {
			d.Whole, pinned = append(d.Whole, Whole{c.Name, asked / 1000}), pinned+asked
		}
	}
	d.OrdinaryMillis = cmp.Or(millis(spec.Resources.Requests), peak) + millis(spec.Overhead) - pinned
	return d
}

// Unpinned describes a pod that expects CPUs of its own and gets none in agent mode, or is "".
func (d Demand) Unpinned() string {
	if len(d.Whole) == 0 || d.ForAgent {
		return ""
	}
	return fmt.Sprintf("Container %s is Guaranteed with cpu: %d, which pins nothing on a node in agent mode: it gets only housekeeping.", d.Whole[0].Container, d.Whole[0].CPUs)
}

// BothWays is the fix for that.
const BothWays = "To pin it, either set cpu_pinning_mode: kubelet for the node and leave the pod as it is, or add " + names.ExclusiveCores + " to the container's limits."

// Stranded returns how many of a node's free exclusive CPUs the scheduler cannot give out in kubelet mode, where the ordinary
// requests count against them.
func Stranded(ordinaryMillis int64, free int) int { return min(int((ordinaryMillis+999)/1000), free) }
