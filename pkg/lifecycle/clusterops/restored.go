package clusterops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"pinion/pkg/base/names"
	"pinion/pkg/base/ordered"
	"pinion/pkg/base/problem"
	"pinion/pkg/base/wait"
	"pinion/pkg/config/settings"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/network/defaultnet"
	"pinion/pkg/network/multus"
	"pinion/pkg/network/multusnode"
)

const (
	restoredDeadline = 6 * time.Minute
	// silenceGrace is how long a host that the run has not reached may take to report.
	silenceGrace = 90 * time.Second
)

// Restored is a cluster whose etcd has just gone back to a backup. Each of its objects may be a record from then,
// so only what was written since Revision counts as a sign of life.
type Restored struct {
	Settings settings.Cluster
	Revision int64
	// Hosts are the inventory's, by Node name.
	Hosts map[string]RestoredHost
	// Addresses are those from whereabouts that the pods had before the restore.
	Addresses []multusnode.Address
	// Foreign says that a host is still another installer's.
	Foreign bool
}

// RestoredHost is what the run knows of a host.
type RestoredHost struct {
	Name            string
	Reached, Joined bool
}

// signsOfLife are what the cluster shows of one node. Each may be nil.
type signsOfLife struct {
	node  *corev1.Node
	lease *coordinationv1.Lease
	probe *corev1.Pod
}

var errSilent = errors.New("its kubelet has not reported since the restore")

// Await returns once every node works, or at the deadline, with a row for each and the faults that are left.
func (r Restored) Await(ctx context.Context, c *apiclient.Client) (table string, faults problem.List, err error) {
	defer removeProbes(ctx, c)
	// An admission webhook may refuse writes until its own pods are back.
	if err := wait.For(ctx, "the restored cluster to take a probe for each node", restoredDeadline, func(ctx context.Context) error {
		// The backup may have been taken while a run held the cluster.
		err := c.CoordinationV1().Leases(metav1.NamespaceSystem).Delete(ctx, names.LockLease, metav1.DeleteOptions{})
		if err := errors.Join(apiclient.IgnoreNotFound(err), multus.ReserveAddresses(ctx, c, r.Addresses)); err != nil {
			return err
		}
		if !r.Foreign {
			if err := reopenTakeover(ctx, c, r.Settings); err != nil {
				return err
			}
		}
		// kube-proxy reads its ConfigMap only at its start. Its rules stay in the kernel meanwhile.
		err = c.CoreV1().Pods(metav1.NamespaceSystem).DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{LabelSelector: "k8s-app=kube-proxy"})
		return errors.Join(err, DropJoinTokens(ctx, c), startProbes(ctx, c, r.Settings))
	}); err != nil {
		return "", nil, err
	}
	started := time.Now()
	err = wait.For(ctx, "the restored cluster to work", restoredDeadline, func(ctx context.Context) error {
		seen, err := readSignsOfLife(ctx, c)
		if err != nil {
			return err
		}
		var awaited problem.List
		table, faults, awaited = r.tabulate(seen, time.Since(started))
		return awaited.Err()
	})
	if errors.As(err, new(problem.List)) {
		err = nil // The table says it.
	}
	if err == nil {
		err = replaceStrayPods(ctx, c, defaultnet.Named(r.Settings.KubeNetworkPlugin).AddressAnnotation)
	}
	return table, faults, err
}

// replaceStrayPods deletes the pods that have got another address since the backup. The restored network routes nothing
// to that address, and takes it for free. Their kubelets have reported by now.
func replaceStrayPods(ctx context.Context, c *apiclient.Client, annotation string) error {
	if annotation == "" {
		return nil
	}
	var stray []metav1.ObjectMeta
	err := c.EachPod(ctx, metav1.ListOptions{FieldSelector: "status.phase=Running"}, func(pod *corev1.Pod) {
		if recorded, _, _ := strings.Cut(pod.Annotations[annotation], "/"); recorded != "" && pod.Status.PodIP != "" && recorded != pod.Status.PodIP {
			stray = append(stray, pod.ObjectMeta)
		}
	})
	for _, pod := range stray {
		if metav1.GetControllerOf(&pod) == nil {
			c.Log.Warn("The pod %s/%s has another address than in the backup, and no network until you make it anew.", pod.Namespace, pod.Name)
			continue
		}
		err = errors.Join(err, c.Log.Do("replace the pod "+pod.Namespace+"/"+pod.Name+", which has another address than in the backup", func() error {
			return apiclient.IgnoreNotFound(c.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, *metav1.NewPreconditionDeleteOptions(string(pod.UID))))
		}))
	}
	return err
}

func readSignsOfLife(ctx context.Context, c *apiclient.Client) (map[string]*signsOfLife, error) {
	seen := map[string]*signsOfLife{}
	nodes, err := c.Nodes(ctx)
	for _, node := range nodes {
		seen[node.Name] = &signsOfLife{node: node}
	}
	of := func(name string) *signsOfLife { return cmp.Or(seen[name], &signsOfLife{}) }
	return seen, errors.Join(err,
		apiclient.Each(ctx, c.CoordinationV1().Leases(corev1.NamespaceNodeLease).List, metav1.ListOptions{}, func(lease *coordinationv1.Lease) error {
			of(lease.Name).lease = lease
			return nil
		}),
		apiclient.Each(ctx, c.CoreV1().Pods(metav1.NamespaceSystem).List, probeSelector, func(pod *corev1.Pod) error {
			if pod.DeletionTimestamp == nil {
				of(apiclient.NodeOf(pod)).probe = pod
			}
			return nil
		}))
}

// tabulate also returns those of the faults that are still worth waiting for.
func (r Restored) tabulate(seen map[string]*signsOfLife, waited time.Duration) (table string, faults, awaited problem.List) {
	var text strings.Builder
	rows := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(rows, "NODE\tSTATE")
	for _, name := range ordered.Unique(slices.Collect(maps.Keys(seen)), slices.Collect(maps.Keys(r.Hosts))) {
		host, listed := r.Hosts[name]
		state, err := "not in the inventory; if its host is gone, run kubectl delete node "+name, error(nil)
		if host.Reached && !host.Joined {
			state = "the host is no node now; cluster.yml with the same backup_file adds it"
		} else if listed {
			state, err = r.judge(cmp.Or(seen[name], &signsOfLife{}))
		}
		if err != nil {
			fault := problem.Problem{Host: host.Name, Message: err.Error(), Fix: "see journalctl -u kubelet there, and then run verify.yml"}
			if !host.Reached && errors.Is(err, errSilent) {
				fault.Fix = "bring the host back; if it joined after the backup, also restart its kubelet"
			}
			if host.Reached || !errors.Is(err, errSilent) || waited < silenceGrace {
				awaited = append(awaited, problem.Problem{Host: fault.Host, Message: fault.Message})
			}
			state, faults = "FAILED: "+err.Error(), append(faults, fault)
		}
		_, _ = fmt.Fprintf(rows, "%s\t%s\n", cmp.Or(host.Name, name), state)
	}
	_ = rows.Flush() // A strings.Builder takes every write.
	return text.String(), faults, awaited
}

func (r Restored) judge(s *signsOfLife) (state string, err error) {
	if s.node == nil || s.lease == nil {
		return "", errSilent
	}
	if written, _ := strconv.ParseInt(s.lease.ResourceVersion, 10, 64); written <= r.Revision {
		return "", errSilent
	}
	if starting(s.node) {
		return "registered, and closed to pods; scale.yml gives it its labels and opens it", nil
	}
	network := defaultnet.Named(r.Settings.KubeNetworkPlugin)
	if err := apiclient.NodeReady(s.node); network.ByOperator && apiclient.LacksNetwork(err) {
		return "reports, and waits for your own pod network", nil
	} else if err != nil {
		return "", err
	}
	if state, err = judgeProbe(s.probe); err != nil {
		return "", err
	}
	address, _ := netip.ParseAddr(s.probe.Status.PodIP)
	subnet, _ := netip.ParsePrefix(s.node.Spec.PodCIDR)
	if network.SubnetFile != "" && address.IsValid() && subnet.IsValid() && !subnet.Contains(address) {
		return "", fmt.Errorf("a new pod got %s, outside the Node's restored subnet %s, which the host takes up at a reboot", address, subnet)
	}
	if s.node.Spec.Unschedulable {
		state += "; cordoned, as in the backup"
	}
	return state, nil
}

// Unregistered returns those of the Node names that the cluster does not have.
func Unregistered(ctx context.Context, c *apiclient.Client, members Members) (missing []string, err error) {
	err = wait.For(ctx, "the list of Nodes", 2*time.Minute, func(ctx context.Context) error {
		nodes, err := members.fetch(ctx, c)
		missing = slices.DeleteFunc(slices.Sorted(maps.Keys(members)), func(name string) bool { return nodes[name] != nil })
		return err
	})
	return missing, err
}

// AwaitVacant waits until none of the Nodes is Ready, since kubeadm refuses to join under such a name. A Node from a
// backup looks Ready for a minute after its host is gone.
func AwaitVacant(ctx context.Context, c *apiclient.Client, members Members) error {
	if c.Log.Check || len(members) == 0 {
		return nil
	}
	return wait.For(ctx, "the Nodes of the joining hosts to lapse", 4*time.Minute, func(ctx context.Context) error {
		nodes, err := members.fetch(ctx, c)
		maps.DeleteFunc(nodes, func(_ string, node *corev1.Node) bool { return apiclient.NodeReady(node) != nil })
		if len(nodes) > 0 {
			return fmt.Errorf("%s is still Ready; if another host runs under that name, stop it", problem.Some(slices.Sorted(maps.Keys(nodes))))
		}
		return err
	})
}
