package host

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
)

// Service is a systemd unit with the files that it reads when it starts.
type Service struct {
	// Unit is the full name, such as kubelet.service.
	Unit string
	// Inputs are the unit's programs and settings. A digest of them is stored at each start, so a restart that
	// an interrupted run still owed is made by the next one.
	Inputs []string
	// Reload is true for a service that takes new inputs without a restart.
	Reload bool
	// Prepare, if set, is the last thing before a start, restart or reload.
	Prepare func(*Host) error
}

// UnitState is what systemd says of a unit. Every field is false where systemd cannot be asked.
type UnitState struct {
	Loaded, Active, Enabled, NeedsReload bool
	// Starting is true between automatic restarts too.
	Starting bool
	MainPID  string
	// Restarts counts the automatic restarts.
	Restarts int
}

// Unit asks systemd about a unit.
func (h *Host) Unit(unit string) UnitState {
	out, _ := h.Query("systemctl", "show", "--property=LoadState,ActiveState,UnitFileState,NeedDaemonReload,MainPID,NRestarts", unit)
	values := map[string]string{}
	for line := range strings.Lines(out) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		values[key] = value
	}
	restarts, _ := strconv.Atoi(values["NRestarts"])
	return UnitState{
		Restarts:    restarts,
		Loaded:      values["LoadState"] == "loaded",
		Active:      values["ActiveState"] == "active" || values["ActiveState"] == "reloading",
		Starting:    values["ActiveState"] == "activating",
		Enabled:     values["UnitFileState"] == "enabled" || values["UnitFileState"] == "static",
		NeedsReload: values["NeedDaemonReload"] == "yes",
		MainPID:     values["MainPID"],
	}
}

// digest covers large files by size and time, since hashing every program would slow each run.
func (h *Host) digest(paths []string) string {
	sum := sha256.New()
	for _, path := range paths {
		_, planned := h.shared.planned.Load(path)
		if info, err := os.Stat(h.Path(path)); err == nil && !planned && info.Size() > 1<<20 {
			_, _ = fmt.Fprintf(sum, "%s %d %d\n", path, info.Size(), info.ModTime().Unix())
		} else if data, err := h.ReadFile(path); err == nil {
			_, _ = fmt.Fprintf(sum, "%s %x\n", path, sha256.Sum256(data))
		}
	}
	return hex.EncodeToString(sum.Sum(nil))
}

// Stale reports whether the service's inputs differ from those that it was last started with.
func (h *Host) Stale(s Service) (bool, error) {
	var started string
	_, err := h.LoadState("services/"+s.Unit, &started)
	return len(s.Inputs) > 0 && started != h.digest(s.Inputs), err
}

// MarkFresh records that the service runs with its present inputs.
func (h *Host) MarkFresh(s Service) error {
	return h.SaveState("services/"+s.Unit, h.digest(s.Inputs))
}

// KeepStale comes before a service's files are written. Someone may have edited them and restarted the service, and
// then it is stale also once they are as on record again.
func (h *Host) KeepStale(s Service) error {
	if stale, err := h.Stale(s); err != nil || !stale || !h.HasRun(s.Unit) {
		return err
	}
	return h.SaveState("services/"+s.Unit, "")
}

// HasRun reports whether Pinion has started a unit before.
func (h *Host) HasRun(unit string) bool { return h.Exists(statePath("services/" + unit)) }

// EnableService makes a unit start at boot. Undo stops and disables a unit that was not enabled before.
func (h *Host) EnableService(unit string) error { return h.enable(unit, h.Unit(unit)) }

func (h *Host) enable(unit string, state UnitState) error {
	if h.Exec == nil {
		return nil
	}
	if !state.Enabled {
		if err := h.Quietly(func() error { return h.track(entry{Path: unit, Kind: kindUnit}, nil) }); err != nil {
			return err
		}
		return h.Run("systemctl", "enable", unit) // This reloads systemd too.
	}
	if state.NeedsReload && !h.Log.Check {
		_, err := h.Query("systemctl", "daemon-reload")
		return err
	}
	return nil
}

// EnsureService enables and starts a service, and restarts or reloads it when it is stale.
func (h *Host) EnsureService(s Service) error {
	state := h.Unit(s.Unit)
	if err := h.enable(s.Unit, state); err != nil {
		return err
	}
	stale, err := h.Stale(s)
	if err != nil || state.Active && !stale {
		return err
	}
	verb := "restart"
	if state.Active && s.Reload {
		verb = "reload"
	}
	if state.Enabled && !state.NeedsReload && !h.Log.Check {
		// systemd asks for no reload when a new unit file has come in front of a package's.
		if _, err := h.Query("systemctl", "daemon-reload"); err != nil {
			return err
		}
	}
	if !state.Active && !h.Log.Check {
		_, _ = h.Query("systemctl", "reset-failed", s.Unit) // Lifts a start limit; fails when there is none to lift.
	}
	if s.Prepare != nil {
		if err := s.Prepare(h); err != nil {
			return err
		}
	}
	if err := h.Run("systemctl", verb, s.Unit); err != nil {
		return h.WithJournal(err, s.Unit)
	}
	return h.MarkFresh(s)
}

// StopService stops a unit that is running or starting.
func (h *Host) StopService(unit string) error {
	if state := h.Unit(unit); !state.Active && !state.Starting {
		return nil
	}
	return h.Run("systemctl", "stop", unit)
}

// DisableService stops a unit and keeps it from starting at boot. A unit that does not exist is no error.
func (h *Host) DisableService(unit string) error {
	if state := h.Unit(unit); state.Enabled || state.Active || state.Starting {
		if err := h.Run("systemctl", "disable", "--now", unit); err != nil && state.Loaded {
			return err
		}
	}
	return h.DropState("services/" + unit)
}

// survivorNotices are what systemd logs for each container when an engine restarts. They would bury the cause.
var survivorNotices = []string{"remains running after unit stopped", "Found left-over process", "This usually indicates unclean termination"}

// WithJournal adds a unit's last log lines to an error.
func (h *Host) WithJournal(err error, unit string) error {
	if err == nil {
		return nil
	}
	late := *h // The error may be that the deadline has passed.
	late.Ctx = context.WithoutCancel(h.Ctx)
	log, _ := late.Query("journalctl", "--unit", unit, "--lines", "1000", "--no-pager", "--output", "cat")
	lines := slices.DeleteFunc(strings.Split(log, "\n"), func(line string) bool {
		return slices.ContainsFunc(survivorNotices, func(notice string) bool { return strings.Contains(line, notice) })
	})
	return fmt.Errorf("%w\nthe log of %s ends:\n%s", err, unit, lastLines(strings.Join(lines, "\n"), 12))
}
