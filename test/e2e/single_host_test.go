//go:build lab

package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pinion/internal/lab/fault"
	"pinion/test/labtest"
)

// One Docker host is control plane and worker. Each bad input is tried on it while it is bare, and then mended.
func TestSingleDockerHost(t *testing.T) {
	c := labtest.Fresh(t, "w2")
	c.SetGroup("kube_control_plane", "w2")
	const everything = "/etc /usr /opt /var /root"
	bare := clusterFiles(t, c, "w2", everything)

	t.Run("check mode leaves a bare host bare", func(t *testing.T) {
		result := c.MustPlaybook(t, "cluster.yml", "--check", "--diff", "-e", "kubelet_max_pods=77")
		if !strings.Contains(result.Output, "+maxPods: 77") {
			t.Errorf("the diff lacks the variable:\n%s", result.Output)
		}
		if changed := clusterDifference(bare, clusterFiles(t, c, "w2", everything)); len(changed) > 0 {
			t.Errorf("check mode changed:\n%s", strings.Join(changed, "\n"))
		}
	})
	t.Run("podman is refused", func(t *testing.T) {
		clusterRequireRefusal(t, c.Playbook(t, "cluster.yml", "-e", "container_manager=podman"), "w2", "container_manager", "podman", "containerd")
	})
	t.Run("an empty kube_control_plane is refused", func(t *testing.T) {
		c.SetGroup("kube_control_plane")
		defer c.SetGroup("kube_control_plane", "w2")
		clusterRequireRefusal(t, c.Playbook(t, "cluster.yml"), "kube_control_plane", "Fix:")
	})
	t.Run("preflight reports all problems together", func(t *testing.T) {
		result := c.Playbook(t, "cluster.yml", "-e", "ip=192.0.2.99 apiserver_proxy_port=22 cpu_isolation_exclusive_cores=999")
		clusterRequireRefusal(t, result, "3 problems", "192.0.2.99 is on no interface", "port 22 is in use", "cpu_isolation_exclusive_cores")
	})
	t.Run("an unreachable mirror stops the run", func(t *testing.T) {
		c.SetFault(t, fault.Fault{Target: "mirror", Mode: "off"})
		clusterRequireRefusal(t, c.Playbook(t, "cluster.yml"), "w2", "cannot be installed", "Fix:")
		c.SetFault(t, fault.Fault{Target: "mirror", Mode: "none"})
		clusterRequireRefusal(t, c.Playbook(t, "cluster.yml", "-e", "files_repo=http://10.99.0.1:9"), "w2", "files_repo", "connection refused", "Fix:")
	})
	t.Run("a wrong checksum stops the run", func(t *testing.T) {
		wrong := strings.Repeat("a", 64)
		clusterRequireRefusal(t, c.Playbook(t, "cluster.yml", "-e", "kubelet_binary_checksum="+wrong), "w2", "checksum", "kubelet", wrong, "Fix:")
		if changed := clusterDifference(bare, clusterFiles(t, c, "w2", everything)); len(changed) > 0 {
			for _, line := range changed {
				if !strings.HasPrefix(line, "+ /var/lib/pinion/downloads/") {
					t.Errorf("a refused run changed the host: %s", line)
				}
			}
		}
	})

	c.MustPlaybook(t, "cluster.yml")
	clusterRequireEngine(t, c, "w2", "docker")
	ns := "default"
	c.Apply(t, clusterBridge+"---"+clusterWorkload(c, "w2"), "-n", ns)
	clusterCheckPlainPod(t, c, ns, "w2", "w2")
	clusterCheckWorkload(t, c, ns, "w2")
	labtest.Eventually(t, time.Minute, "no pod to be Pending", func() error {
		if pending := c.Kubectl(t, "get", "pods", "-A", "--field-selector", "status.phase=Pending", "-o", "name"); pending != "" {
			return fmt.Errorf("%s", pending)
		}
		return nil
	})
	c.Playbook(t, "cluster.yml").RequireUnchanged(t)
}
