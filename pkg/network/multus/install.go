package multus

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"pinion/pkg/base/names"
	"pinion/pkg/base/problem"
	"pinion/pkg/kubernetes/apiclient"
)

// Install gives each engine that the live Nodes are labelled with its DaemonSet, and deletes those of the others.
// It returns what it applied, which is nothing beside a Multus that another manager owns.
func Install(ctx context.Context, c *apiclient.Client, r Request) (*Manifests, error) {
	in, nodes, err := findInstalledAndNodes(ctx, c)
	if err != nil {
		return nil, err
	}
	if err := in.rivalry().Err(); err != nil {
		return nil, err
	}
	if r.Settings != nil {
		if err := reconcileIsolation(ctx, c, r.Settings.Multus); err != nil {
			return nil, err
		}
	}
	if foreign := in.survey().Foreign; foreign != "" {
		c.Log.Warn("%s, so Pinion leaves that Multus alone and runs none of its own.", foreign)
		return nil, nil
	}
	specs, err := r.specs(c, in, nodes)
	if err != nil {
		return nil, err
	}
	m, err := Render(specs)
	if err != nil {
		return nil, err
	}
	if err := applyIfOwn(ctx, c, m.CRD); err != nil {
		return nil, err
	}
	if err := applyAll(ctx, c, slices.Concat(m.Shared, m.DaemonSets)); err != nil {
		return nil, err
	}
	for _, engine := range slices.Sorted(maps.Keys(in.ours)) {
		if !slices.ContainsFunc(specs, func(s Spec) bool { return s.Engine == engine }) {
			if _, err := c.Delete(ctx, daemonSetRef(DaemonSetName(engine))); err != nil {
				return nil, err
			}
		}
	}
	return &m, nil
}

// specs returns a spec for each engine in the cluster, and warns of the nodes that none covers.
func (r Request) specs(c *apiclient.Client, in installed, nodes []*corev1.Node) (specs []Spec, err error) {
	reports := r.byNode()
	// The value says whether a node outside the run has the engine.
	engines := map[string]bool{}
	if c.Log.Check {
		// Check mode has neither joined nor labelled the run's hosts.
		for _, report := range reports {
			engines[report.Engine] = false
		}
	}
	var unlabelled []string
	for _, node := range nodes {
		engine, inRun := node.Labels[names.EngineLabel], reports[node.Name] != nil
		switch {
		case c.Log.Check && inRun:
		case slices.Contains(names.Engines, engine):
			engines[engine] = engines[engine] || !inRun
		default:
			unlabelled = append(unlabelled, node.Name)
		}
	}
	if len(unlabelled) > 0 {
		c.Log.Warn("%s: no engine in the label %s, so Pinion's Multus does not run there. Run cluster.yml with them in the inventory and in --limit.",
			problem.Some(unlabelled), names.EngineLabel)
	}
	for _, engine := range slices.Sorted(maps.Keys(engines)) {
		spec, err := r.Spec(engine, in.ours[engine], engines[engine])
		if err != nil {
			return nil, err
		}
		specs = append(specs, spec)
	}
	return specs, nil
}

// applyIfOwn leaves an object that is there to whoever made it.
func applyIfOwn(ctx context.Context, c *apiclient.Client, o *object) error {
	live, err := c.Get(ctx, o)
	if err == nil && (live == nil || apiclient.Applied(live)) {
		_, err = c.Apply(ctx, o)
	}
	return err
}

func applyAll(ctx context.Context, c *apiclient.Client, objects []*object) error {
	for _, o := range objects {
		if _, err := c.Apply(ctx, o); err != nil {
			return err
		}
	}
	return nil
}

// deleteAll goes backwards through objects that are in the order of their creation.
func deleteAll(ctx context.Context, c *apiclient.Client, objects []*object) error {
	for _, o := range slices.Backward(objects) {
		if _, err := c.Delete(ctx, o); err != nil {
			return err
		}
	}
	return nil
}

func ref(apiVersion, kind, namespace, name string) *object {
	o := &object{}
	o.SetAPIVersion(apiVersion)
	o.SetKind(kind)
	o.SetNamespace(namespace)
	o.SetName(name)
	return o
}

func daemonSetRef(name string) *object { return ref("apps/v1", "DaemonSet", Namespace, name) }
