// Package etcd works on the etcd of the control plane or the member that it runs on: members, snapshots and restores.
package etcd

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"pinion/pkg/base/wait"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/etcd/etcdclient"
	"pinion/pkg/kubernetes/kubeadm"
	"pinion/pkg/kubernetes/staticpod"
)

// RemoveMember takes a host out of etcd, after CheckRemoval. With checkOnly it stops there.
// address finds a member that was added and never started.
func RemoveMember(h *host.Host, name, address string, checkOnly bool) error {
	c, err := etcdclient.Connect(h)
	if err != nil {
		return err
	}
	members, err := c.Members(h.Ctx)
	i := slices.IndexFunc(members, func(m etcdclient.Member) bool {
		return m.Name == name || m.Name == "" && slices.Contains(m.PeerURLs, etcdclient.PeerURL(address))
	})
	if i < 0 {
		return err
	}
	if err := etcdclient.CheckRemoval(members, members[i].Name); err != nil || checkOnly {
		return err
	}
	return h.Log.Do("remove the etcd member "+name, func() error {
		// etcd refuses for some seconds after any member has reconnected.
		return wait.For(h.Ctx, "etcd to let "+name+" go", time.Minute, func(ctx context.Context) error { return c.Remove(ctx, members[i]) })
	})
}

// Leave takes this host's member out of an etcd that it had begun to join. It asks the others, since a learner or a
// member that never started cannot do it.
func Leave(h *host.Host) error {
	if !kubeadm.JoinedEtcd(h) {
		return nil
	}
	flags := staticpod.Read(h, staticpod.Etcd).Flags()
	own := flags["initial-advertise-peer-urls"]
	c, err := etcdclient.Connect(h)
	if err != nil {
		return err
	}
	leave := func(ctx context.Context, peer string) error {
		other := c.At(strings.TrimSuffix(peer, ":2380") + ":2379")
		members, err := other.List(ctx)
		if i := etcdclient.At(members, own); i >= 0 {
			return other.Remove(ctx, members[i])
		}
		return err
	}
	return h.Log.Do("leave etcd", func() error {
		return wait.For(h.Ctx, "etcd to let this host's unfinished member go", time.Minute, func(ctx context.Context) error {
			err := errors.New("its manifest names no other member")
			for member := range strings.SplitSeq(flags["initial-cluster"], ",") {
				if _, peer, _ := strings.Cut(member, "="); peer != own && err != nil {
					err = leave(ctx, peer)
				}
			}
			return err
		})
	})
}
