package plan

import (
	"slices"
	"testing"
	"time"

	"pinion/pkg/config/settings/settingstest"
	"pinion/pkg/lifecycle/facts"
)

// controls takes the run's controls from inventory variables.
func (w *world) controls(t *testing.T, vars map[string]any) *world {
	run := settingstest.Load(t, vars).Run
	run.Inventory, run.Started = w.Run.Inventory, w.Run.Started
	w.Run = run
	return w
}

func TestPromptsAndPausesAroundADrain(t *testing.T) {
	none := []string{}
	w := newWorld(Upgrade, "cp1", "").version("1.33.4").controls(t, map[string]any{"upgrade_node_confirm": true,
		"upgrade_node_pause_seconds": 5, "upgrade_node_post_upgrade_pause_seconds": 7})
	p := accept(t, w).Plan
	equal(t, []Gate{p.Before, p.After}, []Gate{{Confirm: true, Hooks: none}, {Seconds: 7, Hooks: none}})
	w.CheckMode = true
	p = accept(t, w).Plan
	equal(t, []Gate{p.Before, p.After}, []Gate{{Hooks: none}, {Hooks: none}})

	w.CheckMode = false
	p = accept(t, w.controls(t, map[string]any{"upgrade_node_pause_seconds": 5, "upgrade_node_post_upgrade_confirm": true})).Plan
	equal(t, []Gate{p.Before, p.After}, []Gate{{Seconds: 5, Hooks: none}, {Confirm: true, Hooks: none}})
}

func TestWhoIsAskedBeforeARemoval(t *testing.T) {
	confirmed := func(action, variable string) bool {
		w := newWorld(action, "cp1 w1", "").controls(t, map[string]any{variable: true})
		if action == Remove {
			w.remove("w1")
		}
		return accept(t, w).Plan.Confirmed
	}
	equal(t, []bool{confirmed(Remove, "skip_confirmation"), confirmed(Remove, "reset_confirmation"), confirmed(Reset, "reset_confirmation")},
		[]bool{true, false, true})
}

func TestEachHostIsToldTheRebootTimeout(t *testing.T) {
	w := newWorld(Reboot, "cp1", "").controls(t, map[string]any{"reboot_timeout": 42})
	equal(t, accept(t, w).Orders["cp1"].RebootTimeout, 42*time.Second)
}

func TestOthersDialAControlPlanesAccessIP(t *testing.T) {
	w := newWorld(Install, "cp1 w1", "")
	s := w.Settings["cp1"]
	s.AccessIP = settingstest.Host(t, map[string]any{"access_ip": "198.51.100.7"}).AccessIP
	w.Settings["cp1"] = s
	outcome := accept(t, w)
	orders := outcome.Orders["w1"]
	equal(t, []any{orders.Proxy.Backends, outcome.Plan.AdminServer, slices.Contains(orders.Cluster.SANs, "198.51.100.7")},
		[]any{[]string{"198.51.100.7:6443"}, "https://198.51.100.7:6443", true})
}

func TestAControlPlaneThatJoinsAnOlderClusterIsThenBroughtToTheInventory(t *testing.T) {
	rolled := func(w *world, statuses map[string]facts.Status) []string {
		return Schedule(w.Input, accept(t, w).Plan, *w.Cluster, statuses).Plan.RollControlPlanes
	}
	equal(t, rolled(newWorld(Install, "cp2", "cp1 w1"), map[string]facts.Status{"cp1": {}, "cp2": {Joined: true, Reconfigure: true}, "w1": {}}),
		[]string{"cp2", "cp1"})
	equal(t, rolled(newWorld(Install, "cp1", "cp2").limit("cp2"), map[string]facts.Status{"cp2": {}}), []string{"cp2"})
	equal(t, rolled(newWorld(Install, "", "cp1 cp2"), map[string]facts.Status{"cp1": {Joined: true}, "cp2": {}}), []string{})
}

func TestAResetLocksAClusterThatAnswersAndUnlocksOneThatStays(t *testing.T) {
	adopted := func(f *facts.Facts) { f.Built = false }
	for name, c := range map[string]struct {
		*world
		apiHost        string
		locks, unlocks bool
	}{
		"a worker":            {newWorld(Reset, "cp1 w1", "").limit("w1"), "cp1", true, true},
		"one control plane":   {newWorld(Reset, "cp1 cp2 cp3", "").limit("cp1"), "cp2", true, true},
		"an adopted cluster":  {newWorld(Reset, "cp1", "").fact("cp1", adopted), "cp1", true, true},
		"everything":          {newWorld(Reset, "cp1 w1", ""), "cp1", true, false},
		"no host is reached":  {newWorld(Reset, "cp1 w1", "").limit("w1").down("w1"), "cp1", false, false},
		"no API server":       {newWorld(Reset, "cp1 w1", "").silent(), "cp1", false, false},
		"no answer after all": {newWorld(Reset, "cp1 w1", "").with(func(w *world) { w.Cluster = &Cluster{} }), "cp1", false, false},
	} {
		if p := accept(t, c.world).Plan; p.APIHost != c.apiHost || p.Locks != c.locks || p.Unlocks != c.unlocks {
			t.Errorf("%s: asks %s, locks is %t and unlocks %t", name, p.APIHost, p.Locks, p.Unlocks)
		}
	}
}

func TestEachActionThatAsksSaysWhatIsLost(t *testing.T) {
	for name, does := range Actions {
		if asks := does.Removes || does.Wipes || does.Restores; asks != (does.loses != "") {
			t.Errorf("%s asks for a yes: %t, and says %q", name, asks, does.loses)
		}
	}
}
