package isolation

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"pinion/pkg/base/problem"
	"pinion/pkg/config/settings"
	"pinion/pkg/cpu/cpuplan"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/kubelet"
)

// reserves reports whether Pinion takes the pools out of allocatable cpu. Under kubelet's static policy
// pinned pods pay for their cores in cpu, and with no pinning every pod may run on them.
func reserves(s *settings.Host) bool { return s.CPUPinningMode == "agent" }

// reservePools adds the pools' CPUs to what kubelet reserves, since pods that ask for cpu only ever get housekeeping.
func reservePools(h *host.Host, s *settings.Host, plan cpuplan.Plan) error {
	pools := plan.Isolated().Size()
	if !reserves(s) || pools == 0 {
		_, err := kubelet.Overlay(h, owner, nil)
		return err
	}
	live, err := kubelet.Beneath(h, owner)
	if err != nil {
		return err
	}
	for _, setting := range [][2]string{{"system-reserved", ""}, {"reserved-cpus", "reservedSystemCPUs"}} {
		if value, from := live.Setting(setting[0], setting[1]); value != "" {
			h.Log.Warn("%s overrides systemReserved, so the scheduler may still count the %d pool CPUs as allocatable: move it to systemReserved in kubelet's config", from, pools)
		}
	}
	total := reserved(live, "systemReserved", s.SystemCPUReserved) + 1000*pools
	_, err = kubelet.Overlay(h, owner, map[string]any{"systemReserved": map[string]any{"cpu": fmt.Sprintf("%dm", total)}})
	return err
}

// checkReserved refuses reservations that leave pods nothing: kubelet would not start, or nothing could be scheduled.
func checkReserved(h *host.Host, s *settings.Host, plan cpuplan.Plan) (problems problem.List) {
	if s.KubeletPins() && len(plan.Exclusive) == 0 {
		problems.Add("cpu_isolation_exclusive_cores", "make some cores exclusive", "leaves no exclusive core, and in kubelet mode those are all the cpu that the node offers")
	}
	if !reserves(s) {
		return problems
	}
	live, err := kubelet.Beneath(h, owner)
	if err != nil {
		problems.Add("", "", "%v", err)
		return problems
	}
	kept := reserved(live, "systemReserved", s.SystemCPUReserved) + reserved(live, "kubeReserved", s.KubeCPUReserved)
	if housekeeping := plan.Housekeeping.CPUs(); kept >= 1000*housekeeping.Size() {
		problems.Add("system_cpu_reserved", "reserve less here and in kube_cpu_reserved, or make the pools smaller",
			"kubelet reserves %dm of cpu, which leaves pods nothing of the housekeeping CPUs %s", kept, housekeeping)
	}
	return problems
}

// reserved returns the thousandths of a CPU that the inventory reserves, or else that kubelet's config does.
func reserved(live kubelet.Live, key, fromInventory string) int {
	quantity := fromInventory
	if values, _ := live.Config[key].(map[string]any); quantity == "" && values["cpu"] != nil {
		quantity = fmt.Sprint(values["cpu"])
	}
	number, milli := strings.CutSuffix(quantity, "m")
	value, _ := strconv.ParseFloat(number, 64) // No quantity reserves nothing.
	if !milli {
		value *= 1000
	}
	return int(math.Round(value))
}
