//go:build lab

package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"pinion/pkg/base/names"
	"pinion/pkg/network/multusnode"
	"pinion/test/labtest"
)

func TestMultusManifests(t *testing.T) {
	c := labtest.Shared(t)
	for _, mode := range []string{"thin", "thick"} {
		render := exec.CommandContext(t.Context(), labtest.Binary(t, "pinion-cluster"), "multus", "-")
		render.Stdin = strings.NewReader(`{"state": "rendered", "mode": "` + mode + `", "engines": ["containerd", "crio", "docker"]}`)
		out, err := render.Output()
		labtest.Must(t, err)
		var result struct{ Manifests string }
		labtest.Must(t, json.Unmarshal(out, &result))
		file := filepath.Join(t.TempDir(), mode+".yaml")
		labtest.Must(t, os.WriteFile(file, []byte(result.Manifests), 0o600))
		accepted := c.Kubectl(t, "apply", "--filename="+file, "--dry-run=server", "--validate=strict", "--server-side", "--field-manager=pinion", "--output=name")
		for _, engine := range names.Engines {
			if !strings.Contains(accepted, "daemonset.apps/kube-multus-"+engine) {
				t.Errorf("the API server was given no %s DaemonSet for %s:\n%s", mode, engine, accepted)
			}
		}
	}
}

func TestMultus(t *testing.T) {
	b := newMultusBench(t, labtest.Shared(t))
	workers := b.Workers()

	t.Run("each node has its engine's pod, and only CRI-O's mounts /run", func(t *testing.T) {
		for _, node := range labtest.Get[corev1.NodeList](t, b.Cluster, "nodes").Items {
			engine, _, _ := strings.Cut(strings.ReplaceAll(node.Status.NodeInfo.ContainerRuntimeVersion, "-", ""), ":")
			b.requireOwner(t, "kube-multus-"+engine, node.Name)
			for _, pod := range b.multusPods(t)[node.Name] {
				mountsRun := slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.HostPath != nil && v.HostPath.Path == "/run" })
				if mountsRun != (engine == names.CRIO) {
					t.Errorf("%s on %s mounts /run: %t", pod.Name, engine, mountsRun)
				}
			}
		}
	})

	t.Run("the example has its interfaces, and a pod with no annotation the default network", func(t *testing.T) {
		example, err := os.ReadFile(filepath.Join(labtest.Root(t), "examples/two-interfaces.yaml"))
		labtest.Must(t, err)
		b.Apply(t, strings.ReplaceAll(string(example), "docker.io/library/busybox:1.37", b.Image), "--namespace="+b.ns)
		plain := b.start(t, "", workers[0])
		b.Kubectl(t, "--namespace="+b.ns, "rollout", "status", "deploy/two-interfaces", "--timeout=2m")
		b.requireLinks(t, "eth0 eth1 eth2", "deploy/two-interfaces")
		b.requireLinks(t, "eth0", plain...)
		if warned := b.Kubectl(t, "--namespace="+b.ns, "get", "events", "--field-selector=reason=NoNetworkFound", "--output=name"); warned != "" {
			t.Errorf("pods were warned of a missing network: %s", warned)
		}
		b.Kubectl(t, "--namespace="+b.ns, "delete", "deployments,pods", "--all", "--wait=false")
	})

	t.Run("an arm64 node gets a pod", func(t *testing.T) {
		labels := map[string]string{corev1.LabelArchStable: "arm64", names.EngineLabel: names.Containerd}
		_, err := b.api.CoreV1().Nodes().Create(t.Context(), &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "arm", Labels: labels}}, metav1.CreateOptions{})
		labtest.Must(t, err)
		defer func() {
			b.Kubectl(t, "delete", "node", "arm")
			b.Kubectl(t, "--namespace=kube-system", "delete", "pods", "--field-selector=spec.nodeName=arm", "--force")
		}()
		labtest.Eventually(t, multusPatience, "a Multus pod for the arm64 node", func() error {
			for _, pod := range slices.Concat(b.multusPods(t)[""], b.multusPods(t)["arm"]) {
				if strings.Contains(pod.Spec.Affinity.String(), "[arm]") {
					return nil
				}
			}
			return errors.New("there is none")
		})
	})

	t.Run("pods start after the token has rotated", func(t *testing.T) {
		node, pod := workers[0], b.multusPods(t)[workers[0]][0]
		token := b.Kubectl(t, "--namespace=kube-system", "create", "token", pod.Spec.ServiceAccountName, "--bound-object-kind=Pod", "--bound-object-name="+pod.Name)
		rotate := fmt.Sprintf("cd /var/lib/kubelet/pods/%s/volumes/*projected/kube-api-access-*/..data && cat >new && mv new token", pod.UID)
		labtest.Eventually(t, 30*time.Second, "the kubeconfig to hold the new token", func() error {
			// kubelet would do this after 48 minutes. It may also put its own token back at any time.
			b.SSHInput(t, node, rotate, strings.NewReader(token))
			if !strings.Contains(b.SSH(t, node, "cat "+multusnode.Kubeconfig), token) {
				return errors.New("it has another")
			}
			return nil
		})
		b.requireInterfaces(t, node)
	})

	t.Run("no pod lacks its interface while the Multus pods are deleted", func(t *testing.T) {
		b.churn(t, workers, func() {
			b.Kubectl(t, "--namespace=kube-system", "delete", "pods", "--selector=app=multus,"+names.EngineLabel)
		})
	})

	t.Run("the live config follows the default network from 0.3.1 to 1.0.0", func(t *testing.T) {
		b.followDefaultNetwork(t, workers)
	})

	t.Run("verify.yml passes, and then names a pod that lacks its network", func(t *testing.T) {
		result := b.MustPlaybook(t, "verify.yml")
		result.RequireUnchanged(t)
		result.RequireText(t, workers[0]+": Ready, a pod got its second interface")

		plain := b.start(t, "", workers[0])
		b.Kubectl(t, "--namespace="+b.ns, "annotate", "pod", plain[0], "k8s.v1.cni.cncf.io/networks=extra")
		if result = b.Playbook(t, "verify.yml", "--limit", workers[0]); result.Status == 0 {
			t.Error("verify.yml passed")
		}
		result.RequireText(t, plain[0]+" runs without ["+b.ns+"/extra@net1]")
	})
}
