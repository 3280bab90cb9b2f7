package etcd

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"pinion/pkg/base/problem"
	"pinion/pkg/base/wait"
	"pinion/pkg/host"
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

// Members lists the members, each with whether it is healthy.
func (c *Client) Members(ctx context.Context) ([]Member, error) {
	var reply struct{ Members []Member }
	ask := func(method, address string, into any) error {
		ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
		defer cancel()
		return c.call(ctx, method, address, struct{}{}, into)
	}
	if err := ask(http.MethodPost, c.local+"/v3/cluster/member/list", &reply); err != nil {
		return nil, fmt.Errorf("listing etcd's members: %w", err)
	}
	for i, member := range reply.Members {
		var health struct{ Health string }
		if len(member.ClientURLs) > 0 && ask(http.MethodGet, member.ClientURLs[0]+"/health", &health) == nil {
			reply.Members[i].Healthy = health.Health == "true"
		}
	}
	return reply.Members, nil
}

// CheckRemoval refuses to remove a member when those that stay could not form a quorum.
func CheckRemoval(members []Member, name string) error {
	var staying, down []string
	for _, member := range members {
		if member.Name != name && !member.IsLearner {
			if staying = append(staying, member.Name); !member.Healthy {
				down = append(down, member.Name)
			}
		}
	}
	if healthy, quorum := len(staying)-len(down), len(staying)/2+1; healthy < quorum {
		return problem.List{{Host: name, Variable: "node", Fix: "first repair or remove " + strings.Join(down, ", "),
			Message: fmt.Sprintf("removing it would cost etcd its quorum: %d of the %d other members are healthy, and %d must be", healthy, len(staying), quorum)}}
	}
	return nil
}

// RemoveMember takes a control plane out of etcd, after CheckRemoval. With checkOnly it stops there.
// address finds a member that was added and never started.
func RemoveMember(h *host.Host, name, address string, checkOnly bool) error {
	c, err := Connect(h)
	if err != nil {
		return err
	}
	members, err := c.Members(h.Ctx)
	i := slices.IndexFunc(members, func(m Member) bool {
		return m.Name == name || m.Name == "" && slices.Contains(m.PeerURLs, "https://"+address+":2380")
	})
	if i < 0 {
		return err
	}
	if err := CheckRemoval(members, members[i].Name); err != nil || checkOnly {
		return err
	}
	return h.Log.Do("remove the etcd member "+name, func() error {
		// etcd refuses for some seconds after any member has reconnected.
		return wait.For(h.Ctx, "etcd to let "+name+" go", time.Minute, func(ctx context.Context) error {
			err := c.call(ctx, http.MethodPost, c.local+"/v3/cluster/member/remove", map[string]string{"ID": members[i].ID}, new(any))
			if err != nil && strings.Contains(err.Error(), "member not found") {
				return nil
			}
			return err
		})
	})
}
