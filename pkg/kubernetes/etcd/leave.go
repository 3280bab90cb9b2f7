package etcd

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"pinion/pkg/base/wait"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/kubeadm"
)

// Leave takes this host's member out of an etcd that it had begun to join. It asks the others, since a learner or a
// member that never started cannot do it.
func Leave(h *host.Host) error {
	if !kubeadm.JoinedEtcd(h) {
		return nil
	}
	flags := kubeadm.StaticPodFlags(h, "etcd")
	own := flags["initial-advertise-peer-urls"]
	c, err := Connect(h)
	if err != nil {
		return err
	}
	leave := func(ctx context.Context, peer string) error {
		ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
		defer cancel()
		address := strings.TrimSuffix(peer, ":2380") + ":2379/v3/cluster/member/"
		var reply struct{ Members []Member }
		if err := c.call(ctx, http.MethodPost, address+"list", struct{}{}, &reply); err != nil {
			return err
		}
		if i := slices.IndexFunc(reply.Members, func(m Member) bool { return slices.Contains(m.PeerURLs, own) }); i >= 0 {
			return c.call(ctx, http.MethodPost, address+"remove", map[string]string{"ID": reply.Members[i].ID}, new(any))
		}
		return nil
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
