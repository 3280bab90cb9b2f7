package kubeadm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"pinion/pkg/base/decode"
	"pinion/pkg/base/tree"
	"pinion/pkg/base/wait"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/engine/setup"
	"pinion/pkg/kubernetes/staticpod"
)

// workloads are the add-ons that run pods, each with the label of those.
var workloads = map[string]struct{ key, selector string }{
	coreDNS:   {"Deployment/coredns", "k8s-app=kube-dns"},
	kubeProxy: {"DaemonSet/kube-proxy", "k8s-app=kube-proxy"},
}

// rolloutState is on record from before an add-on's objects change until its pods have followed.
func rolloutState(name string) string { return name + "-rollout" }

func rolloutOwed(h *host.Host, name string) bool {
	owed, err := h.LoadState(rolloutState(name), new(bool))
	return owed || err != nil
}

// applyAddons has kubeadm write the groups that have drifted. Its own configuration comes last, as the record of
// settings that work.
func applyAddons(h *host.Host, n Node) error {
	var drifted []addon
	if err := wait.For(h.Ctx, "kubeadm's objects", time.Minute, func(context.Context) (err error) {
		drifted, err = driftedAddons(h, n)
		return err
	}); err != nil {
		return err
	}
	for _, a := range slices.Backward(drifted) {
		var err error
		switch {
		case a.name == storedConfig:
			err = runPhase(h, "upload-config", "all")
		case a.unwanted:
			remove := KubectlCommand(nil, "delete", "configmap/kube-proxy", "daemonset/kube-proxy", "--ignore-not-found")
			err = errors.Join(h.RunCommand(remove), h.DropState(rolloutState(a.name)))
		default:
			err = a.roll(h, n)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// roll writes an add-on and waits for its pods. If those crash, its objects go back.
func (a addon) roll(h *host.Host, n Node) error {
	w := workloads[a.name]
	if err := setup.Pull(h, n.Settings, n.CRISocket, []string{a.wanted[w.key].pod().Image}); err != nil {
		return err
	}
	if _, existed := a.live[w.key]; !existed || h.Log.Check {
		return errors.Join(runPhase(h, "addon", a.name), h.DropState(rolloutState(a.name)))
	}
	before, err := kubectl(h, "get", "ConfigMap/"+a.name, w.key, "--ignore-not-found", "--output=yaml")
	if err != nil {
		return err
	}
	old, err := kubectl(h, "get", "pods", "--selector="+w.selector, "--output=jsonpath={.items[*].metadata.name}")
	if err != nil {
		return err
	}
	if err := h.SaveState(rolloutState(a.name), true); err != nil {
		return err
	}
	if err := a.rewrite(h); err != nil {
		return err
	}
	if a.name == kubeProxy {
		// kube-proxy reads its configuration once. It has no probe, so without minReadySeconds pods that crash would reach every node.
		restart := fmt.Sprintf(`{"spec": {"minReadySeconds": 5, "updateStrategy": {"rollingUpdate": {"maxUnavailable": "10%%"}}, `+
			`"template": {"metadata": {"annotations": {"kubectl.kubernetes.io/restartedAt": %q}}}}}`, time.Now().Format(time.RFC3339))
		if _, err := kubectl(h, "patch", w.key, "--patch", restart); err != nil {
			return err
		}
	}
	words, err := awaitRollout(h, a.name, strings.Fields(old))
	switch {
	case err != nil:
		return err
	case words == "":
		return h.DropState(rolloutState(a.name))
	}
	if err := putBack(h, before); err != nil {
		return fmt.Errorf("%s crashes with its new settings:\n%s\nThey could not be rolled back: %w", a.name, words, err)
	}
	return errors.Join(fmt.Errorf("%s crashes with its new settings, so they were rolled back. Fix: correct the setting that it names, and run this again\n"+
		"the log of %[1]s ends:\n%s", a.name, words), h.DropState(rolloutState(a.name)))
}

// rewrite does for CoreDNS what kubeadm's phase would, since that refuses a CoreDNS which is newer than itself.
// The Corefile and the number of pods stay.
func (a addon) rewrite(h *host.Host) error {
	if a.name != coreDNS {
		return runPhase(h, "addon", a.name)
	}
	wanted, err := decode.Documents[map[string]any](a.text)
	for _, object := range wanted {
		kind, verb := tree.Text(object, "kind"), "create"
		live, found := a.live[kind+"/"+tree.Text(tree.Table(object, "metadata"), "name")]
		switch {
		case err != nil, kind == "", found && kind != "Deployment" && kind != "ClusterRole":
			continue
		case found && kind == "Deployment":
			tree.Put(object, []string{"spec", "replicas"}, live.Spec.Replicas)
			fallthrough
		case found:
			verb = "replace"
		}
		err = h.RunCommand(KubectlCommand(documents(object), verb, "--filename=-", "--validate=false"))
	}
	return err
}

// awaitRollout waits for as long as the rollout gets on. If a pod that is not among old keeps crashing, it returns its log.
func awaitRollout(h *host.Host, name string, old []string) (words string, err error) {
	w := workloads[name]
	seen, done := map[string]bool{}, false
	for !done && err == nil {
		err = wait.For(h.Ctx, name+"'s pods to be replaced", host.TrialDeadline, func(context.Context) error {
			state, err := rolloutProgress(h, name)
			if err != nil {
				return err
			}
			if done = state == ""; done || !seen[state] {
				seen[state] = true
				return nil
			}
			restarts, _ := kubectl(h, "get", "pods", "--selector="+w.selector, // The next look may succeed.
				`--output=jsonpath={range .items[*]}{.metadata.name} {.status.containerStatuses[0].restartCount} {.status.containerStatuses[0].ready}{"\n"}{end}`)
			for line := range strings.Lines(restarts) {
				if pod := strings.Fields(line); len(pod) == 3 && pod[1] != "0" && pod[1] != "1" && pod[2] == "false" && !slices.Contains(old, pod[0]) {
					if log, err := kubectl(h, "logs", pod[0], "--tail=200"); err == nil && strings.TrimSpace(log) != "" {
						words, done = staticpod.LastComplaints(strings.Split(strings.TrimSpace(log), "\n")), true
						return nil
					}
				}
			}
			return fmt.Errorf("%s A node that is down holds it up until it is back or removed", state)
		})
	}
	return words, err
}

// rolloutProgress is "" once a workload has replaced its pods.
func rolloutProgress(h *host.Host, name string) (string, error) {
	state, err := kubectl(h, "rollout", "status", workloads[name].key, "--watch=false")
	if strings.Contains(state, "successfully rolled out") {
		return "", err
	}
	return strings.TrimSpace(state), err
}

// putBack replaces objects with those of a list that kubectl gave earlier.
func putBack(h *host.Host, list string) error {
	var saved struct{ Items []map[string]any }
	readErr := yaml.Unmarshal([]byte(list), &saved)
	for _, item := range saved.Items {
		metadata, _ := item["metadata"].(map[string]any)
		delete(metadata, "resourceVersion")
	}
	text, err := yaml.Marshal(map[string]any{"apiVersion": "v1", "kind": "List", "items": saved.Items})
	if err := errors.Join(readErr, err); err != nil {
		return err
	}
	return h.RunCommand(KubectlCommand(text, "replace", "--filename=-", "--validate=false"))
}
