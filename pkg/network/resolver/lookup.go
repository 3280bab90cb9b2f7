package resolver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"pinion/pkg/base/tree"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/kubelet"
)

// AwaitClusterDNS waits until the server that kubelet gives to pods answers this host.
func AwaitClusterDNS(h *host.Host) error {
	live := kubelet.Find(h)
	server, _, _ := strings.Cut(live.Flags["cluster-dns"], ",")
	if servers, _ := live.Config["clusterDNS"].([]any); server == "" && len(servers) > 0 {
		server = fmt.Sprint(servers[0])
	}
	if server == "" {
		return nil
	}
	name := "kubernetes.default.svc." + cmp.Or(live.Flags["cluster-domain"], tree.Text(live.Config, "clusterDomain"), "cluster.local")
	err := h.Await("the cluster's DNS at "+server, 3*time.Minute, func(ctx context.Context) error {
		return lookUp(ctx, net.JoinHostPort(server, "53"), name)
	})
	if err != nil {
		return fmt.Errorf("%w. Fix: read the logs of kube-proxy and the default network on this node. Where a policy lets only pods ask, set drain_checks_dns: false", err)
	}
	return nil
}

// lookUp asks several times, since a Service sends each question to any one of its pods.
func lookUp(ctx context.Context, server, name string) error {
	resolver := net.Resolver{PreferGo: true, Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, server)
	}}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	for range 4 {
		_, err := resolver.LookupHost(ctx, strings.TrimSuffix(name, ".")+".")
		if failure, failed := errors.AsType[*net.DNSError](err); failed {
			return errors.New(name + ": " + failure.Err) // Its whole text names the host's own server.
		}
	}
	return nil
}
