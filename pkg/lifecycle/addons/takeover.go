package addons

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"pinion/pkg/addon"
	"pinion/pkg/addon/dns/coredns"
	"pinion/pkg/addon/former"
	"pinion/pkg/addon/helm"
	"pinion/pkg/config/live"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/network/defaultnet"
)

// installation renders one of upstream's add-ons, and reports whether another installer's objects are in its place.
func (run Run) installation(ctx context.Context, a addon.Addon, r helm.Release) (i former.Installation, replaceable bool, err error) {
	if a.Variable == addon.OwnVariable || r.Exists() && !r.Ours() {
		return i, false, nil
	}
	i = former.Installation{Client: run.Client, Name: a.Name, Versions: a.Versions, Former: *cmp.Or(defaultnet.Named(a.Name).Former, &addon.Former{})}
	p := helm.Package{Addon: a}
	if p.File, err = run.Fetcher.Fetch(ctx, a.Source); err == nil {
		i.Wanted, err = p.Render(ctx, run.Site.KubeVersion)
	}
	if err != nil {
		return i, false, err
	}
	for _, object := range i.Wanted {
		object.SetNamespace(cmp.Or(object.GetNamespace(), a.Namespace))
	}
	replaceable, err = i.Replaceable(ctx)
	return i, replaceable, err
}

// claim returns the add-on's TakeOver.
func (run Run) claim(ctx context.Context, a addon.Addon, r helm.Release) (bool, error) {
	if !run.TakesOver {
		return a.TakeOver, nil
	}
	i, replaceable, err := run.installation(ctx, a, r)
	if err != nil || !replaceable {
		return a.TakeOver, err
	}
	return true, i.Claim(ctx, helm.FieldManager)
}

// OwnNetwork returns a default network whose manifests are Pinion's own. Any other has no objects.
func (run Run) OwnNetwork() (i former.Installation, err error) {
	driver := defaultnet.Named(run.Site.KubeNetworkPlugin)
	if driver.Manifests == nil {
		return i, nil
	}
	i = former.Installation{Client: run.Client, Name: driver.Name, Former: *driver.Former}
	manifests, err := driver.Manifests(run.Site.Cluster, run.Site.Endpoint)
	if err == nil {
		i.Wanted, err = apiclient.Decode(manifests)
	}
	return i, err
}

// replaceableNetwork names the default network that the cluster runs, if Pinion has installed it or can take it over.
func (run Run) replaceableNetwork(ctx context.Context, releases helm.Releases) (string, error) {
	for _, d := range defaultnet.All {
		if d.Former == nil {
			continue
		}
		set := &unstructured.Unstructured{Object: addon.Object("apps/v1", "DaemonSet", d.Namespace+"/"+d.DaemonSet, nil)}
		if runs, err := (former.Installation{Client: run.Client, Former: *d.Former, Wanted: []*unstructured.Unstructured{set}}).Replaceable(ctx); runs || err != nil {
			return d.Name, err
		}
	}
	return InstalledNetwork(releases), nil
}

// Compare lists what a takeover would change or lose of the default network, DNS and the add-ons.
func (run Run) Compare(ctx context.Context) (found live.Differences, err error) {
	releases, unlisted := helm.List(ctx, run.Client)
	network, err := run.replaceableNetwork(ctx, releases)
	if err := cmp.Or(unlisted, err); err != nil {
		return nil, err
	}
	if wanted := run.Site.KubeNetworkPlugin; defaultnet.Named(wanted).Installed() && wanted != network {
		run.Site.KubeNetworkPlugin = cmp.Or(network, "cni")
		found = append(found, live.Stays("network", "plugin", cmp.Or(network, "one that Pinion cannot take over"), wanted, "kube_network_plugin", run.Site.KubeNetworkPlugin))
	}
	own, err := run.OwnNetwork()
	if err != nil {
		return nil, err
	}
	ofNetwork, unread := own.Compare(ctx, run.Site.Cluster)
	ofDNS, err := coredns.Compare(ctx, run.Client, run.Site.Cluster)
	if found = slices.Concat(found, ofNetwork, ofDNS); unread != nil || err != nil {
		return nil, cmp.Or(unread, err)
	}
	othersHave := map[string]bool{}
	for _, a := range Wanted(run.Site) {
		if r := releases.Of(a.Namespace, a.Name); !r.Ours() && !othersHave[a.Variable] {
			more, err := run.compare(ctx, a, r)
			if err != nil {
				return nil, failed(a, err)
			}
			found, othersHave[a.Variable] = append(found, more...), len(more) == 1 && more[0].Fate == live.Carried
		}
	}
	return found, nil
}

func (run Run) compare(ctx context.Context, a addon.Addon, r helm.Release) (live.Differences, error) {
	i, replaceable, err := run.installation(ctx, a, r)
	if err != nil {
		return nil, err
	} else if replaceable {
		return i.Compare(ctx, run.Site.Cluster)
	}
	stays, err := run.isAnothers(ctx, a, r)
	if stays {
		return live.Differences{{Part: a.Name, Setting: "installer", Live: "another's", Wanted: "which Pinion leaves as it is", Fate: live.Carried}}, err
	}
	return live.Differences{{Part: a.Name, Setting: "installer", Wanted: "Pinion's", Fate: live.Changed}}, err
}
