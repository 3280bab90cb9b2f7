package etcdclient

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"pinion/pkg/base/change"
	"pinion/pkg/host"
)

func TestOnlyTheStepToThreeSevenWaitsForANewSnapshot(t *testing.T) {
	const snapshotCount = 700
	for step, writes := range map[[2]string]bool{{"3.6.14-0", "3.7.0-0"}: true, {"3.5.33", "3.6.14"}: false, {"3.7.0", "3.7.1"}: false} {
		h := host.New(t.Context(), t.TempDir(), &change.Log{})
		snapshot := func(name string) {
			dir := h.Path("/data/member/snap")
			if os.MkdirAll(dir, 0o700) != nil || os.WriteFile(filepath.Join(dir, name), nil, 0o600) != nil {
				t.Error("cannot write", name)
			}
		}
		snapshot("02-01.snap")
		var entries atomic.Int64
		member := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if entries.Add(1) == snapshotCount {
				snapshot("02-02.snap")
			}
			_, _ = w.Write([]byte("{}"))
		}))
		err := ShedOldLog(h, func(*host.Host) (Client, error) { return Client{via: member.Client().Transport, url: member.URL}, nil }, "/data", step[0], step[1])
		if member.Close(); err != nil || (entries.Load() >= snapshotCount) != writes || (entries.Load() > 0) != writes {
			t.Errorf("%v: %d entries, %v", step, entries.Load(), err)
		}
	}
}
