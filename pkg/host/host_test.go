package host_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"

	"pinion/pkg/host"
	"pinion/pkg/host/hosttest"
)

func edit(t *testing.T, h *host.Host) {
	t.Helper()
	_, created := h.WriteFile("/etc/new/file", []byte("new"), 0o644)
	_, replaced := h.WriteFile("/etc/theirs", []byte("ours"), 0o600)
	_, moved := h.Displace("/etc/stray")
	_, linked := h.Symlink("/etc/link", "/dev/null")
	if err := errors.Join(created, replaced, moved, linked); err != nil {
		t.Fatal(err)
	}
}

func TestUndoTakesBackExactlyOneOwnersChanges(t *testing.T) {
	h := hosttest.New(t, map[string]string{"/etc/theirs": "theirs", "/etc/stray": "stray", "/etc/link": "a file"})
	if _, err := h.As("other").WriteFile("/etc/other", []byte("other"), 0o644); err != nil {
		t.Fatal(err)
	}
	before := hosttest.Files(t, h)
	edit(t, h.As("one"))
	if _, err := h.As("one").WriteFile("/etc/theirs", []byte("ours again"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := hosttest.Again(h, false).As("one").Undo(); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(before, hosttest.Files(t, h)); diff != "" || h.Exists("/etc/new") {
		t.Errorf("after Undo (/etc/new exists: %v):\n%s", h.Exists("/etc/new"), diff)
	}
	if info, _ := os.Stat(h.Path("/etc/theirs")); info.Mode().Perm() != 0o644 {
		t.Errorf("the mode is %v", info.Mode())
	}
	if owners := h.Owners(); !cmp.Equal(owners, []string{"other"}) {
		t.Errorf("the owners are %v", owners)
	}
}

func TestASecondRunAndCheckModeChangeNothing(t *testing.T) {
	h := hosttest.New(t, map[string]string{"/etc/theirs": "theirs", "/etc/stray": "stray"})
	before, dry := hosttest.Files(t, h), hosttest.Again(h, true)
	edit(t, dry)
	if diff := cmp.Diff(before, hosttest.Files(t, h)); diff != "" || h.Exists("/var") || len(dry.Log.Entries()) != 4 {
		t.Errorf("check mode logged %v and changed:\n%s", dry.Log.Entries(), diff)
	}
	if dry.Text("/etc/theirs") != "ours" || dry.Exists("/etc/stray") {
		t.Error("check mode does not read its own changes back")
	}
	edit(t, h)
	second := hosttest.Again(h, false)
	if edit(t, second); second.Log.Changed() {
		t.Errorf("the second run logged %v", second.Log.Entries())
	}
}

func TestASecretIsInNoDiff(t *testing.T) {
	h := hosttest.New(t, map[string]string{"/key": "old secret"})
	if _, err := h.WriteSecret("/key", []byte("new secret")); err != nil {
		t.Fatal(err)
	}
	if e := h.Log.Entries()[0]; strings.Contains(e.What+e.Before+e.After, "secret") {
		t.Errorf("the log has %+v", e)
	}
}

func TestAFailedWriteLeavesTheOldFile(t *testing.T) {
	h := hosttest.New(t, map[string]string{"/bin/tool": "old"})
	if err := h.InstallFrom("/bin/tool", iotest.TimeoutReader(strings.NewReader("partial"))); err == nil {
		t.Fatal("no error")
	}
	if files := hosttest.Files(t, h); !cmp.Equal(files, map[string]string{"/bin/tool": "old"}) {
		t.Errorf("the host has %v", files)
	}
}

func TestALinkCannotLeadOutOfTheRoot(t *testing.T) {
	outside, h := t.TempDir(), hosttest.New(t, nil)
	if err := os.Symlink(outside, filepath.Join(h.Root, "etc")); err != nil {
		t.Fatal(err)
	}
	_, _ = h.WriteFile("/etc/file", []byte("x"), 0o644)
	if entries, _ := os.ReadDir(outside); len(entries) > 0 {
		t.Errorf("%v was written outside", entries)
	}
}

func TestStateOfALaterFormatIsRefused(t *testing.T) {
	h := hosttest.New(t, map[string]string{"/var/lib/pinion/x.json": `{"format": 2, "data": 1}`})
	if _, err := h.LoadState("x", new(int)); err == nil || !strings.Contains(err.Error(), "format 2") {
		t.Errorf("got %v", err)
	}
}

func TestARestartThatWasInterruptedIsStillOwed(t *testing.T) {
	h := hosttest.New(t, map[string]string{"/etc/a.conf": "1"})
	restarts, failure := 0, error(nil)
	h.Exec = func(_ context.Context, c host.Command) (string, error) {
		if c.Argv[1] == "restart" {
			restarts++
			return "", failure
		}
		return "LoadState=loaded\nActiveState=active\nUnitFileState=enabled\n", nil
	}
	service := host.Service{Unit: "a.service", Inputs: []string{"/etc/a.conf"}}
	if err := h.MarkFresh(service); err != nil {
		t.Fatal(err)
	}
	if _, err := h.WriteFile("/etc/a.conf", []byte("2"), 0o644); err != nil {
		t.Fatal(err)
	}
	for i, step := range []struct {
		failure error
		want    int
	}{{errors.New("killed"), 1}, {nil, 2}, {nil, 2}} {
		failure = step.failure
		if err := hosttest.Again(h, false).EnsureService(service); !errors.Is(err, step.failure) || restarts != step.want {
			t.Errorf("run %d: %d restarts, error %v", i+1, restarts, err)
		}
	}
}
