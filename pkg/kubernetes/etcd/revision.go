package etcd

import (
	"context"
	"net/http"
	"time"

	"pinion/pkg/host"
	"pinion/pkg/kubernetes/backup"
)

const (
	// revisionState is the revision at which the last restore started this member.
	revisionState = "etcd-revision"
	// revisionMargin covers the writes between a look at etcd and its stop. It is ten seconds of the clock below.
	revisionMargin = 10_000_000
)

// Revision returns the revision at which a backup starts. A watcher that has seen a later one would keep its cache
// and hear of no change, so it must pass every revision that the cluster has had, also on hosts that are lost.
// The time in microseconds does, since no etcd takes a million writes a second. seen, the highest that each control
// plane knows of, stands in for a clock that has gone back.
func Revision(b backup.Backup, seen map[string]int64) int64 {
	highest := b.Contents.Revision
	for _, revision := range seen {
		highest = max(highest, revision)
	}
	return max(b.Loaded.UnixMicro(), highest+revisionMargin)
}

// SeenRevision returns the highest revision that this host knows of. Its etcd may be down.
func SeenRevision(h *host.Host) (seen int64) {
	_, _ = h.LoadState(revisionState, &seen) // A damaged record must not stand in the way of a restore.
	c, err := Connect(h)
	if err != nil {
		return seen
	}
	ctx, cancel := context.WithTimeout(h.Ctx, 5*time.Second)
	defer cancel()
	var status struct {
		Header struct {
			Revision int64 `json:"revision,string"`
		}
	}
	if c.call(ctx, http.MethodPost, c.local+"/v3/maintenance/status", struct{}{}, &status) != nil {
		return seen
	}
	return max(seen, status.Header.Revision)
}
