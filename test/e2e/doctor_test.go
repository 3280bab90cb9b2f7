//go:build lifecycle

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pinion/internal/lab"
	"pinion/pkg/base/names"
	"pinion/pkg/cli/doctor"
	"pinion/test/labtest"
)

// doctorPatient is the shared cluster, with a namespace that holds the network "extra".
type doctorPatient struct {
	*labtest.Cluster
	namespace string
}

// TestDoctor breaks a sound cluster in one way at a time, and wants doctor to name that fault and no other.
func TestDoctor(t *testing.T) {
	c := labtest.Shared(t)
	p := doctorPatient{c, c.Namespace(t)}
	c.Apply(t, multusNetwork, "--namespace="+p.namespace)
	doctorAwaitNothing(t, c)
	for _, fault := range []struct {
		name string
		// needs is a group that must have a node.
		needs string
		// cause breaks the cluster, and leaves the undoing to t.Cleanup.
		cause      func(doctorPatient, *testing.T)
		want, says string
	}{
		{"a missing network", "kube_node", doctorPatient.missingNetwork, "network-missing w1", "/extar"},
		{"an annotation that does not parse", "kube_node", doctorPatient.badAnnotation, "annotation-invalid w1", `extra\x1bc`},
		{"a network whose interface is absent", "kube_node", doctorPatient.absentMaster, "sandbox-failing w1", "lacks the network's interface"},
		{"a pod that bypassed Multus", "kube_node", doctorPatient.bypass, "attachment-missing w1", "/extra@net1"},
		{"a label with no isolation", "kube_control_plane", doctorPatient.bareLabel, "isolation-unbacked cp1", "cpu-isolation=kernel"},
		{"capacity with no isolation", "kube_control_plane", doctorPatient.bareCapacity, "isolation-unbacked cp1", "4 of pinion.io/exclusive-cores"},
		{"a pending reboot", "kube_node", doctorPatient.pendingReboot, "reboot-pending w1", "reboot.yml --limit w1"},
		{"an agent that is down", lab.IsolatedGroup, doctorPatient.agentDown, "agent-down w1", "restart pinion-agent"},
		{"an intruder", lab.IsolatedGroup, doctorPatient.intruder, "intruder w1", "/intruder/a can run on"},
		{"a holder on other CPUs", lab.IsolatedGroup, doctorPatient.displaced, "cores-missing w1", "but runs on"},
		{"no Multus pod", lab.DockerGroup, doctorPatient.noMultus, "multus-missing w2", "lacks the label"},
		{"a wrong engine label", lab.DockerGroup, doctorPatient.wrongLabel, "engine-label w2", "kubelet uses docker"},
		{"two Multus pods", lab.DockerGroup, doctorPatient.secondMultus, "multus-duplicate w2", "kube-multus-ds"},
		{"a cniVersion mismatch", lab.DockerGroup, doctorPatient.wrongCNIVersion, "cni-version w2", "cniVersion 0.4.0"},
		{"no propagation on CRI-O", lab.CRIOGroup, doctorPatient.noPropagation, "multus-propagation w3", "without propagation"},
		{"an interrupted run", "kube_node", doctorPatient.interruptedRun, "left-cordoned w1", "has died"},
	} {
		t.Run(fault.name, func(t *testing.T) {
			if len(c.Inventory.Groups[fault.needs]) == 0 {
				t.Skipf("this lab has no node in %s", fault.needs)
			}
			fault.cause(p, t)
			p.wantOnly(t, fault.want, fault.says)
		})
		// One fault that stayed would be found with each of the next.
		doctorAwaitNothing(t, c)
	}
}

func (p doctorPatient) wantOnly(t *testing.T, want, says string) {
	t.Helper()
	only := func() error {
		if r, found := doctorFindings(t, p.Cluster, func(doctor.Finding) bool { return true }); !slices.Equal(found, []string{want}) || r.Count(doctor.Fault) != 1 {
			return fmt.Errorf("%+v", r.Findings)
		}
		return nil
	}
	labtest.Eventually(t, doctorWait/2, want+" alone", only)
	text, _ := doctorRun(t, p.Cluster, "doctor")
	if t.Log("\n" + text); !strings.Contains(strings.Join(strings.Fields(text), " "), says) {
		t.Errorf("doctor does not say %q", says)
	}
}

// change runs a kubectl command line, and another when the test ends.
func (p doctorPatient) change(t *testing.T, do, undo string) {
	p.Kubectl(t, strings.Fields(do)...)
	t.Cleanup(func() { p.Kubectl(t, strings.Fields(undo)...) })
}

// apply creates objects in a namespace until the test ends.
func (p doctorPatient) apply(t *testing.T, namespace, manifests string, objects ...string) {
	p.Apply(t, manifests, "--namespace="+namespace)
	t.Cleanup(func() {
		p.Kubectl(t, append([]string{"--namespace=" + namespace, "delete", "--wait=false"}, objects...)...)
	})
}

func (p doctorPatient) run(t *testing.T, name, networks string, limits ...string) {
	p.apply(t, p.namespace, doctorPod(p.Cluster, name, "w1", networks, limits...), "pod/"+name)
	p.Kubectl(t, "--namespace="+p.namespace, "wait", "pod/"+name, "--for=condition=Ready", "--timeout=60s")
}

// hang makes a pod and waits for its sandbox to fail, so that doctor has that symptom before it as well.
func (p doctorPatient) hang(t *testing.T, name, networks string) {
	p.apply(t, p.namespace, doctorPod(p.Cluster, name, "w1", networks), "pod/"+name)
	p.await(t, "the sandbox to fail", name, "--namespace="+p.namespace, "get", "events", "--field-selector=reason=FailedCreatePodSandBox,involvedObject.name="+name)
}

// await waits until a kubectl command writes some text.
func (p doctorPatient) await(t *testing.T, what, text string, args ...string) {
	t.Helper()
	labtest.Eventually(t, doctorWait, what, func() error {
		out, err := p.TryKubectl(args...)
		if err == nil && !strings.Contains(out, text) {
			err = fmt.Errorf("no %q in %s", text, out)
		}
		return err
	})
}

func (p doctorPatient) missingNetwork(t *testing.T) { p.hang(t, "misspelt", "extar") }

func (p doctorPatient) badAnnotation(t *testing.T) { p.hang(t, "garbled", "extra\x1bc") }

func (p doctorPatient) absentMaster(t *testing.T) {
	const network = `{apiVersion: k8s.cni.cncf.io/v1, kind: NetworkAttachmentDefinition, metadata: {name: vlan},
  spec: {config: '{"cniVersion": "0.3.1", "type": "macvlan", "master": "eth9", "ipam": {}}'}}`
	p.apply(t, p.namespace, network, "net-attach-def/vlan")
	p.hang(t, "unplugged", "vlan")
}

// bypass puts the default network's config ahead of Multus's, as another CNI installer might.
func (p doctorPatient) bypass(t *testing.T) {
	const stray = "/etc/cni/net.d/00-a.conflist"
	p.SSH(t, "w1", "systemctl stop pinion-multus.path && cat /etc/cni/net.d/10-flannel.conflist >"+stray)
	t.Cleanup(func() { p.SSH(t, "w1", "rm -f "+stray+" && systemctl start pinion-multus.path") })
	p.run(t, "bypassed", "extra")
	if links := p.Exec(t, p.namespace, "bypassed", "ls /sys/class/net"); strings.Contains(links, "net1") {
		t.Fatalf("the pod did not bypass Multus: it has %s", links)
	}
}

func (p doctorPatient) bareLabel(t *testing.T) {
	p.change(t, "label node cp1 "+names.IsolationLabel+"=kernel", "label node cp1 "+names.IsolationLabel+"-")
}

func (p doctorPatient) bareCapacity(t *testing.T) {
	const patch = `patch node cp1 --subresource=status --patch={"status":{"capacity":{%q:%s},"allocatable":{%[1]q:%[2]s}}}`
	p.change(t, fmt.Sprintf(patch, names.ExclusiveCores, "4"), fmt.Sprintf(patch, names.ExclusiveCores, "null"))
}

// pendingReboot writes the note by hand, as a container node has no bootloader. TestIsolationInGuest has a real one.
func (p doctorPatient) pendingReboot(t *testing.T) {
	p.change(t, "annotate node w1 "+names.PendingAnnotation+"=reboot", "annotate node w1 "+names.PendingAnnotation+"-")
}

func (p doctorPatient) agentDown(t *testing.T) {
	p.SSH(t, "w1", "systemctl stop pinion-agent")
	t.Cleanup(func() { p.SSH(t, "w1", "systemctl start pinion-agent") })
}

func (p doctorPatient) intruder(t *testing.T) {
	p.run(t, "intruder", "")
	p.move(t, "intruder", doctorStatus(t, p.Cluster, "w1").Nodes[0].CPUs.Pools.Cores().CPUs().String())
}

func (p doctorPatient) displaced(t *testing.T) {
	p.run(t, "displaced", "", names.ExclusiveCores+": 1")
	p.move(t, "displaced", doctorStatus(t, p.Cluster, "w1").Nodes[0].CPUs.Pools.Housekeeping.CPUs().String())
}

// move rewrites the cpuset of a pod's container on w1.
func (p doctorPatient) move(t *testing.T, pod, cpus string) {
	_, id, _ := strings.Cut(p.Kubectl(t, "--namespace="+p.namespace, "get", "pod", pod, "--output=jsonpath={.status.containerStatuses[0].containerID}"), "://")
	p.SSH(t, "w1", fmt.Sprintf(`for file in $(find /sys/fs/cgroup/ -path '*%s*' -name cpuset.cpus); do echo %s >$file; done`, strings.TrimSpace(id), cpus))
	if got := doctorRealCPUs(t, p.Cluster, p.namespace, pod, "a"); got != cpus {
		t.Fatalf("the container is still on CPUs %s", got)
	}
}

func (p doctorPatient) noMultus(t *testing.T) {
	p.change(t, "label node w2 "+names.EngineLabel+"-", "label node w2 "+names.EngineLabel+"=docker")
}

func (p doctorPatient) wrongLabel(t *testing.T) {
	const label = "label --overwrite node w2 " + names.EngineLabel
	p.change(t, label+"=containerd", label+"=docker")
	p.await(t, "the wrong Multus pod", "kube-multus-containerd", doctorMultusOn("w2")...)
}

func doctorMultusOn(node string) []string {
	return []string{"--namespace=kube-system", "get", "pods", "--selector=app=multus", "--field-selector=spec.nodeName=" + node, "--output=json"}
}

// secondMultus runs a real one, which works in its own directories so that it leaves nothing on the node.
func (p doctorPatient) secondMultus(t *testing.T) {
	image := p.Kubectl(t, "--namespace=kube-system", "get", "daemonset/kube-multus-docker", "--output=jsonpath={.spec.template.spec.containers[0].image}")
	p.apply(t, "kube-system", fmt.Sprintf(`apiVersion: apps/v1
kind: DaemonSet
metadata: {name: kube-multus-ds}
spec:
  selector: {matchLabels: {name: multus}}
  template:
    metadata: {labels: {name: multus}}
    spec:
      nodeSelector: {kubernetes.io/hostname: w2}
      hostNetwork: true
      terminationGracePeriodSeconds: 1
      containers:
        - name: kube-multus
          image: %s
          command: [/thin_entrypoint, --cni-bin-dir=/own, --cni-conf-dir=/own, --multus-cni-conf-dir=/own, --multus-autoconfig-dir=/config]
          volumeMounts: [{name: own, mountPath: /own}, {name: config, mountPath: /config}]
      volumes: [{name: own, emptyDir: {}}, {name: config, configMap: {name: pinion-multus}}]
`, image), "daemonset/kube-multus-ds")
}

func (p doctorPatient) editMultus(t *testing.T, engine, patch string) {
	p.change(t, "--namespace=kube-system patch daemonset/kube-multus-"+engine+" "+patch, "--namespace=kube-system rollout undo daemonset/kube-multus-"+engine)
}

func (p doctorPatient) wrongCNIVersion(t *testing.T) {
	p.editMultus(t, names.Docker, `--type=json --patch=[{"op":"add","path":"/spec/template/spec/containers/0/args/-","value":"--cni-version=0.4.0"}]`)
	p.await(t, "Multus to refuse the version", `"terminated"`, doctorMultusOn("w2")...)
}

func (p doctorPatient) noPropagation(t *testing.T) {
	p.editMultus(t, names.CRIO, `--patch={"spec":{"template":{"spec":{"containers":[{"name":"kube-multus","volumeMounts":[{"mountPath":"/host/run","mountPropagation":"None"}]}]}}}}`)
}

// interruptedRun kills reboot.yml while it waits for a pod that is slow to stop.
func (p doctorPatient) interruptedRun(t *testing.T) {
	p.Apply(t, strings.Replace(doctorPod(p.Cluster, "slow", "w1", ""), "trap exit TERM", "trap : TERM; sleep 86400", 1), "--namespace="+p.namespace)
	p.Kubectl(t, "--namespace="+p.namespace, "wait", "pod/slow", "--for=condition=Ready", "--timeout=60s")
	run := p.StartPlaybook(t, "reboot.yml", "--limit=w1", "--extra-vars=drain_pod_selector=doctor=slow drain_grace_period=30")
	t.Cleanup(func() {
		run.Kill(t)
		p.Kubectl(t, "--namespace="+p.namespace, "delete", "pod/slow", "--grace-period=1")
		p.MustPlaybook(t, "reboot.yml", "--limit=w1")
	})
	p.await(t, "the cordon", "SchedulingDisabled", "get", "node/w1")
	if r, found := doctorFindings(t, p.Cluster, func(doctor.Finding) bool { return true }); !slices.Equal(found, []string{"run-lock "}) {
		t.Errorf("while the run is alive, doctor finds %+v", r.Findings)
	}
	run.Kill(t)
}
