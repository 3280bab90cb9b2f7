//go:build lab || lifecycle

package e2e

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"pinion/pkg/network/attachment"
	"pinion/test/labtest"
)

const (
	multusPatience = 3 * time.Minute
	// multusLacking is the exit status of a test pod that does not see eth1.
	multusLacking = 42
	multusNetwork = `
apiVersion: k8s.cni.cncf.io/v1
kind: NetworkAttachmentDefinition
metadata: {name: extra}
spec:
  config: '{"cniVersion": "0.3.1", "name": "extra", "type": "bridge", "bridge": "br-extra", "ipam": {"type": "host-local", "subnet": "203.0.113.0/24"}}'
`
)

// multusBench is a cluster with a namespace that holds the network "extra".
type multusBench struct {
	*labtest.Cluster
	api kubernetes.Interface
	ns  string
}

func newMultusBench(t *testing.T, c *labtest.Cluster) *multusBench {
	t.Helper()
	// A client in this process is far cheaper than a kubectl for each pod. The proxy carries it into the lab's network.
	dir, err := os.MkdirTemp("", "api")
	labtest.Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	socket := filepath.Join(dir, "socket")
	c.Spawn(t, "kubectl", "proxy", "--unix-socket="+socket).WaitForOutput(t, "Starting to serve")
	api, err := kubernetes.NewForConfig(&rest.Config{Host: "http://localhost", QPS: -1, Dial: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return (&net.Dialer{}).DialContext(ctx, "unix", socket)
	}})
	labtest.Must(t, err)
	b := &multusBench{Cluster: c, api: api, ns: c.Namespace(t)}
	c.Apply(t, multusNetwork, "--namespace="+b.ns)
	return b
}

func (b *multusBench) pod(node, networks, script string) *corev1.Pod {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{GenerateName: node + "-"},
		Spec: corev1.PodSpec{
			NodeName: node, AutomountServiceAccountToken: new(false), TerminationGracePeriodSeconds: new(int64(1)),
			Containers: []corev1.Container{{Name: "main", Image: b.Image, Command: []string{"sh", "-c", script}}},
		},
	}
	if networks != "" {
		pod.Annotations = map[string]string{attachment.NetworksKey: networks}
	}
	return pod
}

// create makes a long-lived pod on each node, and does not wait for them.
func (b *multusBench) create(t *testing.T, networks string, nodes ...string) (pods []string) {
	t.Helper()
	for _, node := range nodes {
		pod := b.pod(node, networks, "trap exit TERM; sleep 3600 & wait")
		// CRI-O leaves this out by default, and busybox's ping needs it.
		pod.Spec.Containers[0].SecurityContext = &corev1.SecurityContext{Capabilities: &corev1.Capabilities{Add: []corev1.Capability{"NET_RAW"}}}
		created, err := b.api.CoreV1().Pods(b.ns).Create(t.Context(), pod, metav1.CreateOptions{})
		labtest.Must(t, err)
		pods = append(pods, created.Name)
	}
	return pods
}

// start is create, with a wait until the pods run.
func (b *multusBench) start(t *testing.T, networks string, nodes ...string) []string {
	t.Helper()
	pods := b.create(t, networks, nodes...)
	b.awaitRunning(t, pods...)
	return pods
}

func (b *multusBench) awaitRunning(t *testing.T, pods ...string) {
	t.Helper()
	for _, name := range pods {
		labtest.Eventually(t, multusPatience, "the pod "+name+" to run", func() error {
			pod, err := b.api.CoreV1().Pods(b.ns).Get(t.Context(), name, metav1.GetOptions{})
			if err == nil && (len(pod.Status.ContainerStatuses) == 0 || !pod.Status.ContainerStatuses[0].Ready) {
				return fmt.Errorf("it is %s", pod.Status.Phase)
			}
			return err
		})
	}
}

// remove deletes pods and waits until they are gone.
func (b *multusBench) remove(t *testing.T, pods ...string) {
	t.Helper()
	b.Kubectl(t, append([]string{"--namespace=" + b.ns, "delete", "pod", "--timeout=2m"}, pods...)...)
}

// requireLinks fails unless each pod sees exactly these interfaces from inside.
func (b *multusBench) requireLinks(t *testing.T, want string, pods ...string) {
	t.Helper()
	for _, pod := range pods {
		// The kernel gives every namespace the fallback tunnels of the modules that it has.
		links := slices.DeleteFunc(strings.Fields(b.Exec(t, b.ns, pod, "ls /sys/class/net")), func(link string) bool {
			return !strings.HasPrefix(link, "eth") && !strings.HasPrefix(link, "net")
		})
		if got := strings.Join(links, " "); got != want {
			t.Errorf("%s has the interfaces %q, want %q", pod, got, want)
		}
	}
}

// requireInterfaces starts a pod with two extra interfaces on each node, looks from inside, and deletes them.
func (b *multusBench) requireInterfaces(t *testing.T, nodes ...string) {
	t.Helper()
	pods := b.start(t, `[{"name":"extra","interfaceRequest":"eth1"},{"name":"extra","interfaceRequest":"eth2"}]`, nodes...)
	b.requireLinks(t, "eth0 eth1 eth2", pods...)
	b.remove(t, pods...)
}

// multusPods returns the Multus pods by node, which it finds by their owner.
func (b *multusBench) multusPods(t *testing.T) map[string][]corev1.Pod {
	t.Helper()
	list, err := b.api.CoreV1().Pods("kube-system").List(t.Context(), metav1.ListOptions{})
	labtest.Must(t, err)
	pods := map[string][]corev1.Pod{}
	for _, pod := range list.Items {
		if owner := metav1.GetControllerOf(&pod); owner != nil && strings.HasPrefix(owner.Name, "kube-multus-") {
			pods[pod.Spec.NodeName] = append(pods[pod.Spec.NodeName], pod)
		}
	}
	return pods
}

// requireOwner fails unless each node has exactly one Multus pod, from this DaemonSet.
func (b *multusBench) requireOwner(t *testing.T, daemonSet string, nodes ...string) {
	t.Helper()
	pods := b.multusPods(t)
	for _, node := range nodes {
		var owners []string
		for _, pod := range pods[node] {
			owners = append(owners, metav1.GetControllerOf(&pod).Name)
		}
		if !slices.Equal(owners, []string{daemonSet}) {
			t.Errorf("%s has the Multus pods of %v, want only %s", node, owners, daemonSet)
		}
	}
}

// leases lists the addresses that host-local has handed out on these nodes, on every network.
func (b *multusBench) leases(t *testing.T, nodes ...string) (all []string) {
	t.Helper()
	for _, node := range nodes {
		for lease := range strings.FieldsSeq(b.SSH(t, node, "find /var/lib/cni/networks -type f -name '[0-9]*' 2>/dev/null; true")) {
			all = append(all, node+":"+lease)
		}
	}
	return all
}

// requireReleased fails unless the nodes come to hold no address beyond those of before.
func (b *multusBench) requireReleased(t *testing.T, before []string, nodes ...string) {
	t.Helper()
	labtest.Eventually(t, 30*time.Second, "every address to be released", func() error {
		if leaked := slices.DeleteFunc(b.leases(t, nodes...), func(lease string) bool { return slices.Contains(before, lease) }); len(leaked) > 0 {
			return fmt.Errorf("still held: %v", leaked)
		}
		return nil
	})
}

// followDefaultNetwork makes a bridge the default network of these nodes, behind a leftover Multus config,
// and changes its version. No playbook runs.
func (b *multusBench) followDefaultNetwork(t *testing.T, nodes []string) {
	t.Helper()
	const dir = "/etc/cni/net.d/"
	awaitLive := func(name, text string) {
		t.Helper()
		for _, node := range nodes {
			labtest.Eventually(t, 10*time.Second, name+" to hold "+text+" on "+node, func() error {
				_, err := b.TrySSH(node, fmt.Sprintf(`cd %s && test "$(echo 00-multus*)" = %s && grep -q '%s' %[2]s`, dir, name, text))
				return err
			})
		}
		// cri-dockerd reads the directory every five seconds.
		time.Sleep(5500 * time.Millisecond)
	}
	choose := func(node, from, to string) {
		b.SSH(t, node, fmt.Sprintf(`sed -i 's/"plugin": "%s"/"plugin": "%s"/' /etc/pinion/multus.json`, from, to))
	}
	for _, node := range nodes {
		choose(node, "flannel", "bridge")
	}
	defer func() {
		for _, node := range nodes {
			choose(node, "bridge", "flannel")
			b.SSH(t, node, "rm -f "+dir+"04-multus.conf "+dir+"05-bridge.conflist; ip link delete br-default; true")
		}
		awaitLive("00-multus.conf", "flannel")
	}()
	for _, step := range []struct{ version, live string }{{"0.3.1", "00-multus.conf"}, {"1.0.0", "00-multus.conflist"}} {
		for _, node := range nodes {
			b.WriteFile(t, node, dir+"04-multus.conf", `{"cniVersion": "0.3.1", "name": "leftover", "type": "multus", "delegates": [{"type": "bridge"}]}`)
			b.WriteFile(t, node, dir+"05-bridge.conflist", `{"cniVersion": "`+step.version+`", "name": "plain", "plugins": [
				{"type": "bridge", "bridge": "br-default", "isGateway": true, "ipam": {"type": "host-local", "subnet": "192.0.2.0/24"}}]}`)
		}
		awaitLive(step.live, "br-default")
		pods := b.start(t, "extra@eth1", nodes...)
		b.requireLinks(t, "eth0 eth1", pods...)
		for _, pod := range pods {
			if address := b.Exec(t, b.ns, pod, "ip -4 addr show eth0"); !strings.Contains(address, "192.0.2.") {
				t.Errorf("at %s, %s is not on the bridge network: %s", step.version, pod, address)
			}
		}
		b.remove(t, pods...)
		for _, lease := range b.leases(t, nodes...) {
			if strings.Contains(lease, "/plain/") {
				t.Errorf("at %s, %s was not released", step.version, lease)
			}
		}
	}
}
