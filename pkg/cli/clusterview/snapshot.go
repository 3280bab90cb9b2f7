// Package clusterview reads what pinion status and doctor need to know of a cluster. It makes paged lists, never a request
// for one node or pod, and keeps only a digest of each object.
package clusterview

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/lifecycle/plan"
)

// Source is a kind of object that a snapshot reads.
type Source string

// The sources.
const (
	Nodes      Source = "nodes"
	DaemonSets Source = "daemonsets"
	Workloads  Source = "deployments and statefulsets"
	Pods       Source = "pods"
	Networks   Source = "network-attachment-definitions"
	Events     Source = "events"
	ConfigMaps Source = "configmaps"
	Leases     Source = "leases"
	Handshake  Source = "certificates"
)

// Scope says how much to read. The zero value is every node, with its Multus pods alone.
type Scope struct {
	// Node narrows the snapshot to one node, and adds all its pods.
	Node string
	// Everything adds all pods, the networks, the events of stuck pods, the CNI configs, the run's lock and the certificates.
	Everything bool
}

// Snapshot is a cluster at about one moment. What could not be read is empty, and Unread says why.
type Snapshot struct {
	// Nodes are in natural order: w2 comes before w10.
	Nodes []*Node
	// Multus is every DaemonSet that runs Multus, whoever made it.
	Multus []*DaemonSet
	// Workloads are the default network's, then those of DNS, then the add-ons'.
	Workloads []*Workload
	// Pods have not ended. They are ordered by namespace and name.
	Pods []*Pod
	// Networks maps the namespace/name of each NetworkAttachmentDefinition to its config.
	Networks map[string]string
	// NetworkResources has, by the same key, the resource of each that attaches a device.
	NetworkResources map[string]string
	// DefaultNetwork is nil unless a ConfigMap shows it.
	DefaultNetwork *DefaultNetwork
	// CiliumExclusive is the namespace of a Cilium that renames other CNI configs.
	CiliumExclusive string
	// Lock is the run that holds the cluster, if one does.
	Lock *plan.Holder
	// Certificates are those of the connection itself.
	Certificates []Certificate

	byName map[string]*Node
	mu     sync.Mutex
	unread map[Source]error
}

// Take reads the cluster. It fails only when it can read neither nodes nor pods.
func Take(ctx context.Context, c *apiclient.Client, scope Scope) (*Snapshot, error) {
	s := &Snapshot{unread: map[Source]error{}}
	var multusPods []*MultusPod
	var group sync.WaitGroup
	group.Go(func() { s.note(Nodes, s.readNodes(ctx, c, scope.Node)) })
	group.Go(func() {
		s.note(DaemonSets, s.readDaemonSets(ctx, c))
		if scope.Node == "" {
			s.note(Workloads, s.readWorkloads(ctx, c))
		} else {
			s.Workloads = nil
		}
		var err error
		multusPods, err = s.readPods(ctx, c, scope)
		s.note(Pods, err)
		if scope.Everything && err == nil {
			s.note(Events, s.readEvents(ctx, c))
			s.note(ConfigMaps, s.readConfigs(ctx, c))
		}
	})
	if scope.Everything {
		group.Go(func() { s.note(Networks, s.readNetworks(ctx, c)) })
		group.Go(func() { s.note(Leases, s.readLock(ctx, c)) })
		group.Go(func() { s.note(Handshake, s.readCertificates(ctx, c)) })
	}
	group.Wait()
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	if err := s.Unread(Nodes); err != nil && (!scope.Everything || s.Unread(Pods) != nil) {
		return nil, err
	}
	for _, pod := range multusPods {
		if node := s.Node(pod.Node); node != nil {
			node.Multus = append(node.Multus, pod)
		}
	}
	return s, nil
}

func (s *Snapshot) note(source Source, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil {
		s.unread[source] = fmt.Errorf("reading %s: %w", source, err)
	}
}

// Unread returns why the first of these sources that could not be read was not, or nil.
func (s *Snapshot) Unread(sources ...Source) error {
	for _, source := range sources {
		if err := s.unread[source]; err != nil {
			return err
		}
	}
	return nil
}

func (s *Snapshot) readNodes(ctx context.Context, c *apiclient.Client, only string) error {
	nodes := map[string]*Node{}
	err := apiclient.Each(ctx, c.CoreV1().Nodes().List, where(metav1.ObjectNameField, only), func(node *corev1.Node) error {
		nodes[node.Name] = digestNode(node)
		return nil
	})
	if err != nil {
		return err
	}
	if only != "" && len(nodes) == 0 {
		return fmt.Errorf("no node is named %q; pinion status lists them", only)
	}
	s.byName = nodes
	s.Nodes = slices.SortedFunc(maps.Values(nodes), func(a, b *Node) int {
		return cmp.Or(cmp.Compare(a.sortKey, b.sortKey), cmp.Compare(a.Name, b.Name))
	})
	return nil
}

// Node returns the node of this name, or nil.
func (s *Snapshot) Node(name string) *Node { return s.byName[name] }

// WithHint adds to a failure to read what an operator can do about it, where that is known.
func WithHint(err error) error {
	var status apierrors.APIStatus
	var invalid x509.CertificateInvalidError
	switch {
	case errors.As(err, &invalid) && invalid.Reason == x509.Expired:
		return fmt.Errorf("%w; check this machine's clock, and then run renew-certificates.yml", err)
	case apierrors.IsForbidden(err):
		return fmt.Errorf("%w; examples/viewer-role.yaml grants the rights", err)
	case apierrors.IsUnauthorized(err):
		return fmt.Errorf("%w; the cluster refuses this kubeconfig's credentials; get a new one", err)
	case !errors.As(err, &status) && errors.As(err, new(net.Error)):
		return fmt.Errorf("%w; check that the API server is up, and that --kubeconfig and --context name the right one", err)
	}
	return err
}
