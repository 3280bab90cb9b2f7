package doctor

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestAddressFamilies(t *testing.T) {
	dual := func(nodeHas, podHas int) func(cluster) {
		return func(c cluster) {
			pod := c.Pod("router")
			node := c.Node(pod.Spec.NodeName)
			node.Spec.PodCIDRs = []string{"10.233.65.0/24", "fd00:1::/120"}
			node.Status.Addresses = []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: "192.0.2.1"}, {Type: corev1.NodeInternalIP, Address: "2001:db8::1"}}[:nodeHas]
			pod.Status.PodIPs = []corev1.PodIP{{IP: "10.233.65.2"}, {IP: "fd00:1::2"}}[:podHas]
		}
	}
	run(t, []scenario{
		{name: "both", spoil: dual(2, 2)},
		{name: "a node with one", spoil: dual(1, 2), want: "address-family node w1", says: "no IPv6 address|ip6"},
		{name: "a pod with one", spoil: dual(2, 1), want: "?address-family pod net/router on w1", says: "no IPv6 address"},
	})
}
