package etcdclient

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"pinion/pkg/base/problem"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/staticpod"
)

// Member is one etcd member. kubeadm names it after its Node; one that has never started has no name.
type Member struct {
	ID         string   `json:"ID"`
	Name       string   `json:"name"`
	PeerURLs   []string `json:"peerURLs"`
	ClientURLs []string `json:"clientURLs"`
	IsLearner  bool     `json:"isLearner"`
	Healthy    bool     `json:"-"`
}

// List returns the members, with no look at their health.
func (c Client) List(ctx context.Context) ([]Member, error) {
	var reply struct{ Members []Member }
	if err := c.call(ctx, 5*time.Second, http.MethodPost, "/v3/cluster/member/list", struct{}{}, &reply); err != nil {
		return nil, fmt.Errorf("listing etcd's members: %w", err)
	}
	return reply.Members, nil
}

// Members lists the members, each with whether it is healthy.
func (c Client) Members(ctx context.Context) ([]Member, error) {
	members, err := c.List(ctx)
	for i, member := range members {
		var health struct{ Health string }
		// A member that has reached its quota still votes, and only a restart raises the quota.
		const path = "/health?exclude=NOSPACE"
		if urls := member.ClientURLs; len(urls) > 0 && c.At(urls[0]).call(ctx, 5*time.Second, http.MethodGet, path, nil, &health) == nil {
			members[i].Healthy = health.Health == "true"
		}
	}
	return members, err
}

// Remove takes a member out. One that is gone already is no error.
func (c Client) Remove(ctx context.Context, m Member) error {
	err := c.call(ctx, 10*time.Second, http.MethodPost, "/v3/cluster/member/remove", map[string]string{"ID": m.ID}, new(any))
	if err != nil && strings.Contains(err.Error(), "member not found") {
		return nil
	}
	return err
}

// otherVoters counts the members but one that have a vote, and names those of them that are down.
func otherVoters(members []Member, name string) (count int, down []string) {
	for _, member := range members {
		if member.Name != name && !member.IsLearner {
			if count++; !member.Healthy {
				down = append(down, member.Name)
			}
		}
	}
	return count, down
}

// CheckRemoval refuses to remove a member when those that stay could not form a quorum.
func CheckRemoval(members []Member, name string) error {
	others, down := otherVoters(members, name)
	if healthy, quorum := others-len(down), others/2+1; healthy < quorum {
		return problem.List{{Host: name, Variable: "node", Fix: "first repair or remove " + strings.Join(down, ", "),
			Message: fmt.Sprintf("removing it would cost etcd its quorum: %d of the %d other members are healthy, and %d must be",
				healthy, others, quorum)}}
	}
	return nil
}

// CheckRestart refuses to restart this host's member while others are down and the rest are no quorum: the cluster would
// stop with it. One or two members never keep a quorum through a restart, so there it is enough that none is down.
func CheckRestart(h *host.Host, hostName string) error {
	pod := staticpod.Read(h, staticpod.Etcd)
	if !pod.Runs(h) {
		return nil
	}
	c, err := Connect(h)
	if err != nil {
		return err
	}
	members, err := c.Members(h.Ctx)
	others, down := otherVoters(members, pod.Flags()["name"])
	if healthy, quorum := others-len(down), (others+1)/2+1; len(down) > 0 && healthy < quorum {
		return problem.List{{Host: hostName, Fix: "first repair or remove " + strings.Join(down, ", "),
			Message: fmt.Sprintf("a restart for a new etcd image or etcd_quota_backend_bytes would cost etcd its quorum: "+
				"%d of the %d other members are healthy", healthy, others)}}
	}
	return err
}
