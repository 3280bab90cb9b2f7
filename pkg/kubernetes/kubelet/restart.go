package kubelet

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"time"

	"pinion/pkg/base/names"
	"pinion/pkg/base/wait"
	"pinion/pkg/host"
)

// restartAfter notes that a restart is owed before it makes an edit, so that an interrupted run cannot lose it.
// On a joined node the edit stays on trial until Settle.
func restartAfter(h *host.Host, edit func(*host.Host) (bool, error)) (bool, error) {
	if changes, err := edit(h.DryRun()); err != nil {
		return false, err
	} else if changes {
		if err := OweRestart(h); err != nil {
			return false, err
		}
	}
	if !h.Exists(names.KubeletKubeconfig) {
		return edit(h)
	}
	return h.Try(owner, edit)
}

// OweRestart makes the next Settle restart kubelet.
func OweRestart(h *host.Host) error { return h.SaveState(restartOwed, true) }

// Started records that kubelet runs with its present config, as it does once kubeadm has started it.
func Started(h *host.Host) error { return h.DropState(restartOwed) }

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
	if h.Log.Check {
		h.Log.Note("restart %s", Unit)
		return nil
	}
	return h.Prove(owner, restart, restart)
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
		case h.OnTrial(owner) && time.Since(since) < provingTime:
			return fmt.Errorf("it must keep running for %s", provingTime)
		}
		return healthy(ctx, live)
	}); err != nil {
		return h.WithJournal(err, Unit)
	}
	return Started(h)
}

func checkpointPath(live Live) string { return filepath.Join(live.RootDir(), "cpu_manager_state") }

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

func healthy(ctx context.Context, live Live) error {
	port := "10248"
	if value, ok := live.Config["healthzPort"]; ok {
		port = fmt.Sprint(value)
	}
	if port = cmp.Or(live.Flags["healthz-port"], port); port == "0" {
		return nil // The operator has turned the endpoint off.
	}
	address, _ := live.Setting("healthz-bind-address", "healthzBindAddress")
	if slices.Contains([]string{"", "0.0.0.0", "::"}, address) {
		address = "127.0.0.1"
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+net.JoinHostPort(address, port)+"/healthz", nil)
	if err != nil {
		return err
	}
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return errors.New(response.Status)
	}
	return nil
}
