package addons

import (
	"cmp"
	"context"
	"maps"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"pinion/pkg/addon"
	"pinion/pkg/addon/dns/coredns"
	"pinion/pkg/addon/helm"
	"pinion/pkg/base/names"
	"pinion/pkg/base/problem"
	"pinion/pkg/config/settings"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/lifecycle/plan"
	"pinion/pkg/network/defaultnet"
)

// Survey adds what a plan needs to know of the add-ons, and what stands in their way. It changes nothing.
func Survey(ctx context.Context, c *apiclient.Client, s settings.Cluster, state *plan.Cluster, takesOver bool) error {
	releases, err := helm.List(ctx, c)
	if err != nil {
		return err
	}
	state.Addons = map[string]addon.Stage{}
	for _, r := range releases {
		if r.Ours() {
			state.Addons[r.Name] = r.Stage()
		}
	}
	state.DefaultNetwork = cmp.Or(state.DefaultNetwork, InstalledNetwork(releases))
	for _, a := range Wanted(addon.Site{Cluster: s}) {
		state.Problems = append(state.Problems, obstacles(a, releases)...)
	}
	// A takeover compares the Corefile line by line.
	if edited, err := coredns.Check(ctx, c, s); err != nil {
		return err
	} else if !takesOver {
		state.Problems = append(state.Problems, edited...)
	}
	if s.ImpliesNetwork() && state.DefaultNetwork != s.KubeNetworkPlugin {
		s.KubeNetworkPlugin = settings.DefaultNetwork // The plan may find that the cluster keeps it.
	}
	if state.CoreDNSManaged, err = coredns.Managed(ctx, c); err != nil || !plan.WantsPolicyAddon(s) || state.Addons[names.PolicyAddon] != "" {
		return err
	}
	return apiclient.Each(ctx, c.NetworkingV1().NetworkPolicies("").List, metav1.ListOptions{}, func(policy *networkingv1.NetworkPolicy) error {
		state.UnenforcedPolicies = append(state.UnenforcedPolicies, policy.Namespace+"/"+policy.Name)
		return nil
	})
}

// InstalledNetwork names the default network that is one of Pinion's releases, if any is.
func InstalledNetwork(releases helm.Releases) string {
	for _, r := range releases {
		if r.Ours() && r.Stage() == addon.Network && defaultnet.Named(r.Name).Installed() {
			return r.Name
		}
	}
	return ""
}

func obstacles(a addon.Addon, releases helm.Releases) (problems problem.List) {
	if r := releases.Of(a.Namespace, a.Name); a.Variable == addon.OwnVariable && r.Exists() && !r.Ours() && !a.TakeOver {
		problems.Add(a.Variable, "give it another name, or set take_over: true on it", "%s: the namespace %s has a Helm release of that name, which Pinion did not install", a.Name, a.Namespace)
	}
	for _, r := range releases {
		if !r.Ours() || r.Name != a.Name {
			continue
		}
		if r.Variable() == addon.OwnVariable && a.Variable == addon.OwnVariable && r.Namespace != a.Namespace {
			problems.Add(a.Variable, "set it back; or take the add-on out of the list for one run, and its volumes stay in "+r.Namespace,
				"%s: its namespace is %s, but it is installed in %s", a.Name, a.Namespace, r.Namespace)
		}
		fixed := r.Fixed()
		for _, variable := range slices.Sorted(maps.Keys(fixed)) {
			if wanted, have := a.Fixed[variable], fixed[variable]; wanted != "" && helm.Recorded(wanted) != have {
				problems.Add(variable, "set it back", "gives %s, but %s was installed with %s and cannot change it", wanted, a.Name, have)
			}
		}
	}
	return problems
}
