package addons

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"pinion/pkg/addon"
	"pinion/pkg/addon/dns/coredns"
	"pinion/pkg/addon/helm"
	"pinion/pkg/addon/source"
	"pinion/pkg/base/names"
	"pinion/pkg/base/problem"
	"pinion/pkg/kubernetes/apiclient"
)

// Run is one run's work on the add-ons.
type Run struct {
	Client  *apiclient.Client
	Site    addon.Site
	Fetcher source.Fetcher
	// Upgrades moves each add-on whose version is unset to the pinned one.
	Upgrades bool
	// Adopted leaves the network and DNS alone, and any add-on with a variable in Unusable.
	Adopted  bool
	Unusable problem.List
	// TakesOver replaces what another installer has put in an add-on's place.
	TakesOver bool
	// EveryNode is true once each node of the inventory has its settings.
	EveryNode bool
}

// Apply installs, changes and removes the add-ons of one stage. It downloads only what it installs or changes.
func (run Run) Apply(ctx context.Context, stage addon.Stage) error {
	releases, err := helm.List(ctx, run.Client)
	if err != nil {
		return err
	}
	for _, r := range releases {
		for variable, version := range r.Versions() {
			if !run.Upgrades {
				run.Site.Keep(variable, version)
			}
		}
	}
	wanted := Wanted(run.Site)
	// Every download comes before the first change, so that a mistyped name costs nothing that runs.
	due, err := run.due(ctx, wanted, stage, releases)
	if err != nil {
		return err
	}
	// Removals come before installs, which may need what they free, such as a port.
	for _, r := range releases {
		isWanted := slices.ContainsFunc(wanted, func(a addon.Addon) bool {
			return a.Name == r.Name && a.Namespace == r.Namespace
		})
		if r.Ours() && !isWanted && !run.leaves(r.Variable(), r.Stage()) {
			if err := run.remove(ctx, r, stage); err != nil {
				return fmt.Errorf("%s: removing the add-on %s: %w\nFix: %s", r.Variable(), r.Name, err, fixFor(r.Variable(), err))
			}
		}
	}
	if stage == addon.Late && !run.Adopted {
		if err := coredns.Apply(ctx, run.Client, run.Site.Cluster); err != nil {
			return err
		}
	}
	for _, p := range due {
		if err := p.Install(ctx, run.Client); err != nil {
			return failed(p.Addon, err)
		}
	}
	return nil
}

func failed(a addon.Addon, err error) error {
	return fmt.Errorf("%s: the add-on %s failed: %w\nFix: %s", a.Variable, a.Name, err, fixFor(a.Variable, err))
}

func fixFor(variable string, err error) string {
	switch {
	case errors.Is(err, helm.ErrMoved):
		return "leave it where it was; no add-on has been changed. To rename an add-on or move an object, see docs/addons.md"
	case errors.Is(err, helm.ErrOwnsData):
		return "keep that object in the inventory; or, if you no longer need the data, delete it with kubectl and run this again"
	case errors.Is(err, helm.ErrHookHits):
		return "give one of the two another name, or set take_over: true on the add-on to have yours replaced"
	case strings.Contains(err.Error(), "invalid ownership metadata") && variable == addon.OwnVariable:
		return "set take_over: true on the add-on, which keeps that object and its data, or give the add-on's object another name"
	}
	return "correct that, and run this again"
}

func (run Run) leaves(variable string, stage addon.Stage) bool {
	family := strings.TrimSuffix(variable, "enabled")
	return run.Adopted && (stage != addon.Late || variable == "kube_network_plugin" ||
		slices.ContainsFunc(run.Unusable, func(p problem.Problem) bool { return strings.HasPrefix(p.Variable, family) }))
}

// due returns the add-ons of the stage that the cluster lacks, or has in another form.
func (run Run) due(ctx context.Context, wanted []addon.Addon, stage addon.Stage, releases helm.Releases) (due []helm.Package, err error) {
	othersHave := map[string]bool{}
	for _, a := range wanted {
		if a.Stage != stage || run.leaves(a.Variable, stage) || othersHave[a.Variable] {
			continue
		}
		r := releases.Of(a.Namespace, a.Name)
		if a.TakeOver, err = run.claim(ctx, a, r); err != nil {
			return nil, failed(a, err)
		}
		if othersHave[a.Variable], err = run.isAnothers(ctx, a, r); err != nil {
			return nil, err
		} else if othersHave[a.Variable] {
			if !run.Adopted {
				run.Client.Log.Warn("%s: the cluster has its own %s, which Pinion leaves as it is. Remove that one to get Pinion's", a.Variable, a.Name)
			}
			continue
		}
		has, err := r.Has(ctx, run.Client, a)
		if err != nil {
			return nil, failed(a, err)
		} else if has {
			continue
		}
		p := helm.Package{Addon: a}
		if p.File, err = run.Fetcher.Fetch(ctx, a.Source); err == nil {
			err = p.Check()
		}
		if err == nil && a.Variable == addon.OwnVariable {
			err = p.CheckOwners(ctx, run.Client, run.Site.KubeVersion, releases)
		}
		if err != nil {
			return nil, failed(a, err)
		}
		due = append(due, p)
	}
	return due, nil
}

// isAnothers reports whether someone else has installed one of upstream's add-ons.
func (run Run) isAnothers(ctx context.Context, a addon.Addon, r helm.Release) (bool, error) {
	switch {
	case a.Variable == addon.OwnVariable:
		return false, nil
	case r.Exists():
		return !r.Ours(), nil
	case a.Sign == nil, a.TakeOver:
		return false, nil
	}
	sign, err := run.Client.Get(ctx, &unstructured.Unstructured{Object: a.Sign})
	// A definition outlasts the release that Pinion has removed.
	return sign != nil && sign.GetLabels()[names.AddonLabel] != a.Name, err
}

func (run Run) remove(ctx context.Context, r helm.Release, stage addon.Stage) error {
	switch {
	case slices.Contains(run.Site.Misspelt, r.Variable()):
		if stage == addon.Late {
			run.Client.Log.Warn("%s: %s stays, since the inventory may only have misspelt this. To remove it, set this to false or []", r.Variable(), r.Name)
		}
		return nil
	// Each host must still be told of these two, so they go last, and only in a run that has every host.
	case (r.Stage() == addon.DNS || r.Name == names.PolicyAddon) && stage != addon.Late:
		return nil
	case (r.Stage() == addon.DNS || r.Name == names.PolicyAddon) && !run.EveryNode:
		run.Client.Log.Warn("%s: %s stays until a run has reached every node", r.Variable(), r.Name)
		return nil
	case r.Name == names.PolicyAddon:
	case r.Stage() == addon.DNS:
		return run.retire(ctx, r)
	// The plan refuses a change of network. A network is never removed, whatever a run without a plan says.
	case r.Stage() != stage || InstalledNetwork(helm.Releases{r}) != "":
		return nil
	}
	return r.Remove(ctx, run.Client)
}

// retire removes node-local DNS once no pod has its address.
func (run Run) retire(ctx context.Context, r helm.Release) error {
	since, err := r.Retire(ctx, run.Client)
	if err != nil {
		return err
	}
	var users []string
	err = run.Client.EachPod(ctx, metav1.ListOptions{FieldSelector: "status.phase!=Succeeded,status.phase!=Failed"}, func(pod *corev1.Pod) {
		asksCluster := pod.Spec.DNSPolicy == corev1.DNSClusterFirstWithHostNet || pod.Spec.DNSPolicy == corev1.DNSClusterFirst && !pod.Spec.HostNetwork
		if asksCluster && pod.Spec.NodeName != "" && !pod.CreationTimestamp.After(since) {
			users = append(users, pod.Namespace+"/"+pod.Name)
		}
	})
	if err != nil {
		return err
	} else if users == nil {
		return r.Remove(ctx, run.Client)
	}
	run.Client.Log.Warn("enable_nodelocaldns: the cache stays, since these pods may still ask it: %s. Replace them, and run this again", problem.Some(users))
	return nil
}
