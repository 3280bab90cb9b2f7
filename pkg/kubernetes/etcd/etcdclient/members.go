package etcdclient

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"pinion/pkg/base/problem"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/staticpod"
)

// Member is one etcd member. It is named after its Node or its host; one that has never started has no name.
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
		members[i].Healthy = len(member.ClientURLs) > 0 && c.At(member.ClientURLs[0]).Health(ctx) == nil
	}
	return members, err
}

// At returns the index of the member with a peer URL, or -1.
func At(members []Member, peerURL string) int {
	return slices.IndexFunc(members, func(m Member) bool { return slices.Contains(m.PeerURLs, peerURL) })
}

// AddLearner adds a member with no vote, which cannot cost etcd its quorum.
func (c Client) AddLearner(ctx context.Context, peerURL string) error {
	return c.call(ctx, 10*time.Second, http.MethodPost, "/v3/cluster/member/add", map[string]any{"peerURLs": []string{peerURL}, "isLearner": true}, new(any))
}

// Promote gives a learner its vote. etcd refuses until that one has caught up.
func (c Client) Promote(ctx context.Context, m Member) error {
	return c.call(ctx, 10*time.Second, http.MethodPost, "/v3/cluster/member/promote", map[string]string{"ID": m.ID}, new(any))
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

// CheckRestart is Client.CheckRestart for this host's stacked member, if that runs.
func CheckRestart(h *host.Host, hostName string) error {
	pod := staticpod.Read(h, staticpod.Etcd)
	if !pod.Runs(h) {
		return nil
	}
	c, err := Connect(h)
	if err != nil {
		return err
	}
	return c.CheckRestart(h.Ctx, pod.Flags()["name"], hostName)
}

// CheckRestart refuses to restart a member while others are down and the rest are no quorum: the cluster would
// stop with it. One or two members never keep a quorum through a restart, so there it is enough that none is down.
func (c Client) CheckRestart(ctx context.Context, name, hostName string) error {
	members, err := c.Members(ctx)
	others, down := otherVoters(members, name)
	if healthy, quorum := others-len(down), (others+1)/2+1; len(down) > 0 && healthy < quorum {
		return problem.List{{Host: hostName, Fix: "first repair or remove " + strings.Join(down, ", "),
			Message: fmt.Sprintf("a restart of its member would cost etcd its quorum: %d of the %d other members are healthy", healthy, others)}}
	}
	return err
}
