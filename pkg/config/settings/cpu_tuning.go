package settings

import "time"

// CPUTuning holds what an isolated node does for latency beyond its pools.
type CPUTuning struct {
	CPUTuningProfile        string   `json:"cpu_tuning_profile" default:"none" choices:"none,low-latency,realtime" doc:"The kernel arguments and values that an isolated node gets for latency."`
	CPUTuningRealtimeKernel bool     `json:"cpu_tuning_realtime_kernel" doc:"Install and boot the distribution's real-time kernel."`
	CPUTuningPower          string   `json:"cpu_tuning_power" default:"default" choices:"default,performance,held" doc:"performance keeps every exclusive core awake and fast, and held only those that a container holds."`
	LatencyDuration         Duration `json:"latency_duration" default:"1m" doc:"How long latency-test.yml runs each of its two tools, from 1s to 24h."`
	LatencyMaxUS            int      `json:"latency_max_us" min:"0" doc:"The worst case, in microseconds, above which latency-test.yml fails. Unset or 0, it only measures."`
}

// IsTuned reports whether a profile or a power setting is asked for.
func (t CPUTuning) IsTuned() bool {
	return t.CPUTuningProfile != "none" || t.CPUTuningPower != "default"
}

func (h *Host) validateCPUTuning(r *report) {
	if d := h.LatencyDuration.Duration; d < time.Second || d > 24*time.Hour {
		r.refuse("latency_duration", d.String()+" is not from 1s to 24h", "write it like 5m")
	}
	if !h.CPUIsolationEnabled {
		if (h.IsTuned() || h.CPUTuningRealtimeKernel) && !h.IsSet("cpu_isolation_enabled") {
			r.warn("cpu_isolation_enabled", "is not set, so the cpu_tuning_ variables are ignored; set it to true, or to false to say that this is meant")
		}
		return
	}
	if h.CPUTuningPower == "held" && h.CPUPinningMode == "none" {
		r.refuse("cpu_tuning_power", "is held, but with cpu_pinning_mode: none no container holds a core", "set it to performance")
	}
	if h.CPUIsolationMethod == "cpuset" && h.CPUTuningRealtimeKernel {
		r.refuse("cpu_tuning_realtime_kernel", "needs a reboot, which cpu_isolation_method: cpuset never makes", "set cpu_isolation_method: kernel")
	}
}
