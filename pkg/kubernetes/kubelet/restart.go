package kubelet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"pinion/pkg/base/names"
	"pinion/pkg/base/wait"
	"pinion/pkg/host"
)

// restartAfter makes an edit and notes that a restart is owed. On a joined node the edit stays on trial until Settle.
// The trial is on record before the edit, and Settle restarts for that too, so an interrupted run cannot lose the restart.
func restartAfter(h *host.Host, edit func(*host.Host) (bool, error)) (changed bool, err error) {
	if h.Exists(names.KubeletKubeconfig) {
		changed, err = h.Try(owner, edit)
	} else {
		changed, err = edit(h)
	}
	if changed || h.OnTrial(owner) {
		err = errors.Join(err, OweRestart(h))
	}
	return changed, err
}

// OweRestart makes the next Settle restart kubelet.
func OweRestart(h *host.Host) error { return h.SaveState(restartOwed, true) }

// RecountMemory makes it forget where the memory manager put what, too. It would not start on a record of other hugepages.
func RecountMemory(h *host.Host) error {
	return errors.Join(h.SaveState(memoryChanged, true), OweRestart(h))
}

// Started records that kubelet runs with its present config, as it does once kubeadm has started it.
func Started(h *host.Host) error {
	return errors.Join(h.DropState(memoryChanged), h.DropState(restartOwed))
}

// Stop stops kubelet until the next Settle. Running containers carry on.
func Stop(h *host.Host) error { return h.StopService(Unit) }

// Works reports whether kubelet runs and is healthy. One that has only just started is given a moment.
func Works(h *host.Host) bool {
	state := h.Unit(Unit)
	if !state.Active || !h.Live() {
		return state.Active
	}
	live := Find(h)
	return wait.For(h.Ctx, "kubelet to answer", 20*time.Second, func(ctx context.Context) error {
		err := healthy(ctx, live)
		if err != nil && h.Unit(Unit).MainPID != state.MainPID {
			return wait.Fatal(err)
		}
		return err
	}) == nil
}

// Settle leaves a joined node's kubelet running and healthy on its present config, or else on the one that it had.
func Settle(h *host.Host) error {
	if !h.Exists(names.KubeletKubeconfig) || h.Exec == nil {
		return nil
	}
	owed, err := h.LoadState(restartOwed, new(bool))
	if err != nil || !owed && !h.OnTrial(owner) && Works(h) {
		return err
	}
	return h.Log.Do("restart "+Unit, func() error { return h.Prove(owner, restart, restart) })
}

// provingTime is how long kubelet must last on a changed config. It is healthy before it has started its CPU and
// memory managers, which may still refuse theirs.
const provingTime = 5 * time.Second

func restart(h *host.Host) error {
	if _, err := h.Query("systemctl", "daemon-reload"); err != nil {
		return err
	}
	if err := Stop(h); err != nil {
		return err
	}
	live := Find(h)
	if err := dropForeignCheckpoint(h, live); err != nil {
		return err
	}
	changed, err := h.LoadState(memoryChanged, new(bool))
	if changed && err == nil {
		_, err = h.Delete(filepath.Join(live.RootDir(), MemoryState))
	}
	if err != nil {
		return err
	}
	if err := h.Run("systemctl", "start", Unit); err != nil {
		return h.WithJournal(err, Unit)
	}
	first := h.Unit(Unit)
	pid, since := first.MainPID, time.Now()
	if err := wait.For(h.Ctx, "kubelet to be healthy", 2*time.Minute, func(ctx context.Context) error {
		state := h.Unit(Unit)
		if state.MainPID != pid {
			pid, since = state.MainPID, time.Now()
		}
		switch {
		// It is judged between two starts, when its log ends with the reason.
		case !state.Active && state.Restarts > first.Restarts+1:
			return wait.Fatal(errors.New("it keeps exiting"))
		case !state.Active:
			return errors.New("it has exited")
		case !h.Live():
			return nil
		case h.OnTrial(owner) && time.Since(since) < provingTime:
			return fmt.Errorf("it must keep running for %s", provingTime)
		}
		return healthy(ctx, live)
	}); err != nil {
		return h.WithJournal(err, Unit)
	}
	return Started(h)
}

// The files in kubelet's directory that say which container has which CPUs and memory.
const (
	CPUState    = "cpu_manager_state"
	MemoryState = "memory_manager_state"
)

func checkpointPath(live Live) string { return filepath.Join(live.RootDir(), CPUState) }

// dropForeignCheckpoint removes the CPU manager's state when another policy wrote it: kubelet would not start.
func dropForeignCheckpoint(h *host.Host, live Live) error {
	path := checkpointPath(live)
	var checkpoint struct{ PolicyName string }
	if json.Unmarshal([]byte(h.Text(path)), &checkpoint) != nil || checkpoint.PolicyName == cpuPolicy(live.Flags, live.Config) {
		return nil
	}
	_, err := h.Delete(path)
	return err
}
