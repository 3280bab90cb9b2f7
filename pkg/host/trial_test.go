package host_test

import (
	"errors"
	"maps"
	"os"
	"strings"
	"testing"

	"pinion/pkg/host"
	"pinion/pkg/host/hosttest"
	"pinion/pkg/host/keyedit"
)

const daemonConfig = "/etc/daemon.json"

// workingDaemon has one of the operator's files, and two of Pinion's: one that displaced another, and one that did not.
func workingDaemon(t *testing.T) *host.Host {
	h := hosttest.New(t, map[string]string{daemonConfig: `{"mine": 1}`, "/etc/displaced": "theirs"}).As("daemon")
	for _, path := range []string{"/etc/displaced", "/etc/created"} {
		if _, err := h.WriteFile(path, []byte("ours"), 0o640); err != nil {
			t.Fatal(err)
		}
	}
	return h
}

func tryMode(t *testing.T, h *host.Host, mode string) {
	t.Helper()
	if _, err := h.Try("daemon", func(h *host.Host) (bool, error) {
		_, undoErr := h.Undo()
		_, writeErr := h.As("other").WriteFile("/etc/daemon.d/new", []byte(mode), 0o644)
		changed, err := keyedit.Set(h, "daemon", daemonConfig, map[string]any{"mode": mode})
		return changed, errors.Join(undoErr, writeErr, h.Mkdir("/etc/empty", 0o755), err)
	}); err != nil {
		t.Fatal(err)
	}
}

func startDaemon(h *host.Host) error {
	if strings.Contains(h.Text(daemonConfig), "bad") {
		return errors.New("unknown mode")
	}
	return nil
}

func TestFilesGoBackWhenTheirComponentDoesNotReturn(t *testing.T) {
	h := workingDaemon(t)
	before := hosttest.Files(t, h)
	tryMode(t, h, "untested")
	tryMode(t, h, "bad")
	err := h.Prove("daemon", startDaemon, startDaemon)
	if err == nil || !strings.Contains(err.Error(), "unknown mode") || !strings.Contains(err.Error(), "runs as before") {
		t.Errorf("got %v", err)
	}
	if after := hosttest.Files(t, h); !maps.Equal(before, after) || h.Exists("/var/lib/pinion/edits/daemon.json") {
		t.Errorf("the files were %v and are %v", before, after)
	}
	if _, err := h.Undo(); err != nil || h.Text("/etc/displaced") != "theirs" || h.Exists("/etc/created") {
		t.Errorf("a reset after the rollback left %v (%v)", hosttest.Files(t, h), err)
	}
}

func TestAProvenChangeStays(t *testing.T) {
	h := workingDaemon(t)
	tryMode(t, h, "good")
	if err := h.Prove("daemon", startDaemon, startDaemon); err != nil {
		t.Fatal(err)
	}
	if found, err := h.EndTrials(); found || err != nil || !strings.Contains(h.Text(daemonConfig), "good") {
		t.Errorf("found %v (%v), with the config %s", found, err, h.Text(daemonConfig))
	}
}

func TestTheNextRunEndsATrialThatAKillLeftOpen(t *testing.T) {
	h := workingDaemon(t)
	before := hosttest.Files(t, h)
	tryMode(t, h, "bad")
	if _, err := hosttest.Again(h, true).EndTrials(); err != nil || startDaemon(h) == nil || !h.OnTrial("daemon") {
		t.Errorf("check mode changed the host (%v)", err)
	}
	if found, err := hosttest.Again(h, false).EndTrials(); !found || err != nil || !maps.Equal(before, hosttest.Files(t, h)) {
		t.Errorf("found %v (%v), with the files %v", found, err, hosttest.Files(t, h))
	}
}

func TestARepairByHandIsNotRolledBack(t *testing.T) {
	h := workingDaemon(t)
	tryMode(t, h, "bad")
	if err := os.WriteFile(h.Path(daemonConfig), []byte(`{"mine": 2}`), 0o644); err != nil {
		t.Fatal(err)
	}
	if _, err := h.EndTrials(); err != nil || h.Text(daemonConfig) != `{"mine": 2}` || len(h.Log.Warnings()) != 1 || h.OnTrial("daemon") {
		t.Errorf("got %v and %q, with the config %s", err, h.Log.Warnings(), h.Text(daemonConfig))
	}
}
