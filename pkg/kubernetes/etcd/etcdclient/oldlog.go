package etcdclient

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"pinion/pkg/config/catalog"
	"pinion/pkg/host"
)

const writers = 32

// ShedOldLog readies the host's member for a change of version, where that is from 3.6 to 3.7. A member replays its log from its
// last snapshot at each start, and 3.7.0 panics at the entries with which 3.5 announced itself. No request makes a member
// take a snapshot, so this adds entries that change nothing until it has.
func ShedOldLog(h *host.Host, connect func(*host.Host) (Client, error), dataDir, from, to string) error {
	if catalog.Minor(from) != 6 || catalog.Minor(to) != 7 {
		return nil
	}
	return h.Log.Do("have etcd take a snapshot of its log, for "+to, func() error {
		c, err := connect(h)
		if err != nil {
			return err
		}
		return c.advanceUntilSnapshot(h, dataDir)
	})
}

func (c Client) advanceUntilSnapshot(h *host.Host, dataDir string) error {
	// The files are named by term and index, in hexadecimal of one width.
	newest := func() string { return slices.Max(append(h.List(dataDir+"/member/snap", "*.snap"), "")) }
	ctx, cancel := context.WithTimeout(h.Ctx, 20*time.Minute)
	defer cancel()
	for before := newest(); newest() == before; {
		var group errgroup.Group
		for range writers {
			group.Go(func() (err error) {
				for i := 0; i < 10 && err == nil; i++ {
					err = c.call(ctx, 30*time.Second, http.MethodPost, "/v3/kv/deleterange", map[string]any{"key": []byte("/pinion.io/never-stored")}, &struct{}{})
				}
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return fmt.Errorf("etcd has taken no snapshot of its log, so its version is as it was: %w. Fix: run this again, with a lower etcd_snapshot_count if that is set", err)
		}
	}
	return nil
}
