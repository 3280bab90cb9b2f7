package pinning

import (
	"pinion/pkg/base/problem"
	"pinion/pkg/config/settings"
	"pinion/pkg/cpu/agent/config"
	"pinion/pkg/cpu/agentreport"
	"pinion/pkg/cpu/isolation"
	"pinion/pkg/host"
)

// Verify finds what a Node cannot show: that the report on it is from an agent that has stopped, or is about other
// pools than the settings ask for. It changes nothing.
func Verify(h *host.Host, s *settings.Host) error {
	var problems problem.List
	running := h.Unit(agentUnit).Active
	if !s.CPUIsolationEnabled {
		if running {
			problems.Add("cpu_isolation_enabled", "run cluster.yml", "is false, but pinion-agent runs")
		}
		return problems.On(s.Name).Err()
	}
	want, err := isolation.Planned(h, s)
	if err != nil {
		return err
	}
	// systemd removes the report when the agent ends.
	switch r, err := agentreport.Parse(h.Text(config.ReportPath)); {
	case !running || err != nil:
		problems.Add("", "run cluster.yml, or see `journalctl -u pinion-agent` on the node", "pinion-agent is not running, so the report on the Node is old")
	case !r.Plan.Equal(want.Plan):
		problems.Add("", "run cluster.yml, and reboot.yml if it says so", "the inventory asks for %s, but the node runs %s", want.Plan, r.Plan)
	}
	return problems.On(s.Name).Err()
}
