package hostsetup

import (
	"fmt"
	"maps"
	"slices"

	"pinion/pkg/cpu/pools"
	"pinion/pkg/host"
	"pinion/pkg/host/distro"
	"pinion/pkg/host/install"
	"pinion/pkg/host/leftovers"
	"pinion/pkg/kubernetes/engine"
	"pinion/pkg/kubernetes/engine/driver"
)

// engineRemoval is what a reset does about the engines.
type engineRemoval struct {
	driver.Removal
	before origin
}

func judgeEngines(h *host.Host, before origin) (e engineRemoval, err error) {
	e = engineRemoval{before: before, Removal: driver.Removal{
		HeldNothing: before.heldNothing, Running: slices.Clone(before.Active),
		Kept: map[string]string{}, Whole: map[string]bool{}, Holds: map[string][]string{}}}
	if e.Packages, err = distro.Added(h, distro.Read(h)); err != nil {
		return e, err
	}
	for _, d := range engine.All {
		if err := d.Judge(h, &e.Removal); err != nil {
			return e, err
		}
	}
	return e, nil
}

func (e engineRemoval) stop(h *host.Host) error {
	for _, unit := range e.Stop {
		if !slices.Contains(e.Running, unit) {
			if err := h.StopService(unit); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e engineRemoval) restart(h *host.Host) error {
	for _, d := range engine.All {
		t, verb := d.Traits(), "restart"
		if t.HasAdapter() {
			verb = "reload-or-restart" // A restart would stop its containers.
		} else if !slices.Contains(e.before.Engines, t.Name) {
			continue // Pinion has not changed it, and an engine that runs on it may restart along with it.
		}
		if slices.Contains(e.Running, t.Daemon) {
			if err := driver.Restart(h, d, verb); err != nil {
				return err
			}
		}
	}
	return nil
}

// handOver leaves the operator those of Pinion's programs without which their own containers could not start.
func (e engineRemoval) handOver(h *host.Host) (left []string, err error) {
	var owners []string
	for _, d := range engine.All {
		t := d.Traits()
		if components := d.Data().Components; e.Whole[t.Name] && components != nil {
			owners = append(owners, t.Owner())
			for _, component := range components {
				owners = append(owners, install.Owner(component))
			}
		}
		users, err := d.ShimUsers(h)
		if err != nil {
			return nil, err
		}
		for _, owner := range h.Owners() {
			if owned, _ := h.As(owner).Owned(); len(users) > 0 && slices.Contains(owned, pools.Path) { // Undo reports a damaged ledger.
				owners = append(owners, owner)
				left = append(left, "pinion-runtime, which now only calls runc ("+t.Title+" starts your containers with it)")
			}
		}
	}
	for _, owner := range owners {
		if err := h.As(owner).Disown(); err != nil {
			return nil, err
		}
	}
	return left, nil
}

// doomed returns the patterns of the engines' files that go: those in directories that held nothing before.
func (e engineRemoval) doomed() (patterns []string) {
	files := map[string][]string{}
	for _, d := range engine.All {
		patterns = append(patterns, d.Data().Sockets...)
		if maps.Copy(files, d.Data().ForKubernetes); e.Kept[d.Traits().Name] == "" {
			maps.Copy(files, d.Data().Stored)
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(files)) {
		if e.HeldNothing(dir) {
			patterns = append(patterns, leftovers.In(dir, files[dir]...)...)
		}
	}
	return patterns
}

// left describes the engines that stay, and lists the directories that those descriptions stand for.
func (e engineRemoval) left(h *host.Host) (left, dirs []string) {
	for _, d := range engine.All {
		t, data := d.Traits(), d.Data()
		why := e.Kept[t.Name]
		if why == "" {
			continue
		}
		dirs = slices.AppendSeq(dirs, maps.Keys(data.Stored))
		if e.Whole[t.Name] {
			left = append(left, fmt.Sprintf("%s with all its data (%s)", t.Title, why))
		} else if len(h.List(data.Store, "*")) > 0 {
			left = append(left, fmt.Sprintf("%s's data in %s (%s)", t.Title, data.Store, why))
		}
	}
	return left, dirs
}

func engineSubdirectories() (dirs []string) {
	for _, d := range engine.All {
		dirs = append(dirs, d.Data().Subdirectories...)
	}
	return dirs
}
