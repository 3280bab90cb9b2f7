package etcd

import (
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/backup"
	"pinion/pkg/kubernetes/etcd/etcdclient"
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
	c, err := etcdclient.Connect(h)
	if err != nil {
		return seen
	}
	live, _ := c.Revision(h.Ctx) // One that is down gives zero.
	return max(seen, live)
}
