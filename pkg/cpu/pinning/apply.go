// Package pinning installs, changes and removes a host's CPU pinning: the agent, the shim with its pool file, the
// hooks in the engines, and kubelet's CPU and topology policies.
package pinning

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"pinion/pkg/base/names"
	"pinion/pkg/cpu/agent/config"
	"pinion/pkg/cpu/agentreport"
	"pinion/pkg/cpu/isolation"
	"pinion/pkg/cpu/isolation/verify"
	"pinion/pkg/cpu/pinning/hook"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/engine"
	"pinion/pkg/kubernetes/feature"
	"pinion/pkg/kubernetes/kubelet"
)

// Feature is CPU pinning, on the pools of the Isolation that was applied before it.
type Feature struct{ Isolation *isolation.Feature }

// Apply brings the host's pinning to the settings. What would move a running container waits for a drain. It may leave
// kubelet stopped.
func (f Feature) Apply(p feature.Pass) (feature.Result, error) {
	iso := f.Isolation.Status
	n, err := load(p.Host)
	if err != nil {
		return feature.Result{}, err
	}
	var pending []string
	switch {
	case !iso.Enabled && n.known:
		pending, err = n.disable(p.Window != feature.Busy)
	case !iso.Enabled:
	case n.joined() && iso.Waits():
		// The old pools stay until isolation has caught up, which has a drain or a reboot of its own. They must still
		// hold, also on an engine that is new.
		if n.Agent != nil {
			pending, err = n.enable(p, n.Agent.Isolation)
		}
	default:
		pending, err = n.enable(p, iso.Want)
	}
	return feature.Result{Pending: pending, Report: n.report(p.Settings, len(pending) == 0)}, n.recoverKubelet(err)
}

func (n *node) joined() bool { return n.Exists(names.KubeletKubeconfig) }

// Vacate ends the pods of a node whose pools are about to become next. That is the slow part of the change, so it comes
// while the host's files still hold the old pools, with which it returns from a power cut.
func Vacate(p feature.Pass, next verify.Want) error {
	n, err := load(p.Host)
	if err != nil || n.Agent == nil {
		return err
	}
	live := kubelet.Find(n.Host)
	c := n.agentConfig(p, next, live)
	want, err := n.layoutOf(c, p.Settings, live)
	if err != nil {
		return err
	}
	if reason, err := n.needsDrain(c, want, live); reason == "" || err != nil {
		return err
	}
	return n.recoverKubelet(n.endPods(c))
}

// recoverKubelet starts a kubelet that a failed change has stopped: a control plane must come back even though the run
// ends here.
func (n *node) recoverKubelet(err error) error {
	if err != nil && n.stoppedKubelet {
		return errors.Join(err, kubelet.Settle(n.Host))
	}
	return err
}

func (n *node) agentConfig(p feature.Pass, want verify.Want, live kubelet.Live) *config.Config {
	return &config.Config{
		Version: config.Version, Mode: p.Settings.CPUPinningMode, CMK: p.Settings.CPUPinningCMKCompat, Isolation: want,
		Engine: hook.Locate(n.Host, p.Engine), MetricsAddress: p.Settings.CPUPinningMetricsAddress,
		Kubeconfig: cmp.Or(live.Flags["kubeconfig"], names.KubeletKubeconfig), KubeletRoot: live.RootDir(),
	}
}

func (n *node) enable(p feature.Pass, want verify.Want) ([]string, error) {
	s := p.Settings
	agent, runtime, err := fetch(p.Binary, s.CPUPinningMode)
	if err != nil {
		return nil, err
	}
	live := kubelet.Find(n.Host)
	c := n.agentConfig(p, want, live)
	next, err := n.layoutOf(c, s, live)
	if err != nil {
		return nil, err
	}
	reason, err := n.needsDrain(c, next, live)
	if err != nil {
		return nil, err
	}
	if reason != "" && p.Window == feature.Busy {
		return []string{reason}, nil
	}
	if reason != "" {
		if err := n.endLayout(c); err != nil {
			return nil, err
		}
	}
	if err := n.forgetResources(c); err != nil {
		return nil, err
	}
	if c.Mode != config.ModeNone {
		err = n.installShim(c, s, runtime, reason != "")
	} else {
		err = n.retireShim()
	}
	if err != nil {
		return nil, err
	}
	if err := n.configureKubelet(c, s, live); err != nil {
		return nil, err
	}
	n.Agent, n.UsedCMK = c, n.UsedCMK || c.CMK || s.CPUPinningMigrate
	n.Layout = &next
	if err := n.save(); err != nil {
		return nil, err
	}
	return nil, n.installAgent(c, agent)
}

// needsDrain returns why the node's containers must be made anew for c, or "".
func (n *node) needsDrain(c *config.Config, want layout, live kubelet.Live) (string, error) {
	switch {
	case c.Mode == config.ModeNone && n.CPUManager == "":
		return "", nil
	case n.Layout == nil:
		return "CPU pinning: start " + want.String(), nil
	case *n.Layout != want:
		return fmt.Sprintf("CPU pinning: from %s to %s", n.Layout, want), nil
	case c.Mode == config.ModeNone:
		return "", nil
	case c.Mode == config.ModeAgent && cpuManagerPolicy(live) == staticPolicy:
		return "CPU pinning: turn kubelet's static CPU policy off", nil
	case c.Mode == config.ModeKubelet && cpuManagerPolicy(live) != staticPolicy && n.joined():
		return "CPU pinning: turn kubelet's static CPU policy on", nil
	}
	bypass, err := hook.Bypass(n.Host, c.Engine)
	if bypass != "" || err != nil {
		return "CPU pinning: " + bypass, err
	}
	// A sandbox that was made while the shim was bypassed outlives the repair of the engine's config.
	if r, err := agentreport.Parse(n.Text(config.ReportPath)); err == nil {
		if i := slices.IndexFunc(r.Intruders, func(i agentreport.Intruder) bool { return i.Pod != "" && i.Unconfined }); i >= 0 {
			return fmt.Sprintf("CPU pinning: %s runs outside its pool", r.Intruders[i]), nil
		}
	}
	return "", nil
}

// endLayout leaves nothing that runs, or could start, under the present layout.
func (n *node) endLayout(c *config.Config) error {
	n.Layout = nil
	if err := n.save(); err != nil {
		return err
	}
	// Disabled, so that not even a reboot in the middle offers the old cores.
	if err := n.DisableService(agentUnit); err != nil {
		return err
	}
	return n.endPods(c)
}

// endPods ends every pod, DaemonSet and static ones included, and keeps kubelet from starting them again for now.
// A container takes its runtime from its sandbox and its cpuset at its start, so nothing less would do.
func (n *node) endPods(c *config.Config) error {
	if !n.joined() {
		return nil
	}
	// While the API server, which may be one of these pods, still answers.
	if err := n.forgetResources(c); err != nil {
		return err
	}
	// With its static pods gone, a lone control plane would have no API server for a rerun to ask.
	if err := errors.Join(n.AfterModule("systemctl", "start", kubelet.Unit), n.stopKubelet()); err != nil {
		return err
	}
	if n.Live() {
		remove := func(client *engine.Client) error { return client.RemoveSandboxes(n.Ctx) }
		if err := n.Log.Do("recreate every pod's sandbox", func() error { return engine.Use(c.Engine.Endpoint, remove) }); err != nil {
			return err
		}
	}
	// With these assignments, a kubelet under other pools or another policy would not start.
	_, cpus := n.Delete(filepath.Join(c.KubeletRoot, kubelet.CPUState))
	_, memory := n.Delete(filepath.Join(c.KubeletRoot, kubelet.MemoryState))
	return errors.Join(cpus, memory)
}

// forgetResources takes the last agent's traces off the Node when next, which may be nil, no longer has them all.
func (n *node) forgetResources(next *config.Config) error {
	if n.Agent == nil {
		return nil
	}
	gone := slices.Collect(maps.Keys(n.Agent.Capacity()))
	if next != nil {
		gone = slices.DeleteFunc(gone, func(name string) bool { return next.Capacity()[name] > 0 })
		if len(gone) == 0 && n.Agent.CMK == next.CMK {
			return nil
		}
	}
	if err := n.retract(len(gone) > 0); err != nil {
		return err
	}
	n.Agent = nil
	return n.save()
}

// KeepShim comes between a new config for an engine and its restart, so that no container starts without the shim.
func KeepShim(h *host.Host, name string) error {
	n, err := load(h)
	for _, e := range n.Hooked {
		if e.Name == name && err == nil {
			_, err = hook.Route(h.As(shimOwner), e)
		}
	}
	return err
}

// Redial has the agent, if one runs, read kubelet's kubeconfig again.
func Redial(h *host.Host) error {
	if !h.Unit(agentUnit).Active {
		return nil
	}
	return h.Run("systemctl", "restart", agentUnit)
}
