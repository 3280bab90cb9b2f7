package multus

import (
	"context"
	"path"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"pinion/pkg/addon"
	"pinion/pkg/base/ordered"
	"pinion/pkg/base/render"
	"pinion/pkg/config/catalog"
	"pinion/pkg/config/networkspec"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/network/multusnode"
)

const whereaboutsName = "pinion-whereabouts"

var ipPools = schema.GroupVersionResource{Group: "whereabouts.cni.cncf.io", Version: "v1alpha1", Resource: "ippools"}

func isWhereabouts(ds *appsv1.DaemonSet) bool {
	return slices.ContainsFunc(ds.Spec.Template.Spec.Containers, func(c corev1.Container) bool {
		return strings.Contains(path.Base(c.Image), networkspec.Whereabouts)
	})
}

func anyUsesWhereabouts(definitions []*object) bool {
	return slices.ContainsFunc(definitions, func(o *object) bool { return networkspec.UsesWhereabouts(configOf(o)) })
}

func renderWhereabouts(image, schedule string, binDirs []string, sparesCPU bool) ([]*object, error) {
	script, err := render.Template(templates, "whereabouts-run.sh", map[string]string{"Dir": multusnode.WhereaboutsDir, "Marker": multusnode.WhereaboutsMarker})
	if err != nil {
		return nil, err
	}
	objects, err := renderObjects("whereabouts-install.yaml", map[string]any{
		"Image": image, "Schedule": schedule, "BinDirs": binDirs, "Dir": multusnode.WhereaboutsDir, "Script": string(script),
		"Program": multusnode.ClusterProgram,
	})
	if err != nil {
		return nil, err
	}
	for _, o := range objects {
		if sparesCPU {
			addon.SpareCPU(o.Object)
		}
	}
	return objects, stampRevision(objects[len(objects)-1])
}

// reconcileWhereabouts installs whereabouts for the declared definitions. Once installed, it stays while
// any other definition uses it or a pod holds one of its addresses.
func (r Request) reconcileWhereabouts(ctx context.Context, c *apiclient.Client, in installed, nodes []*corev1.Node,
	declared, others []*object) error {
	needed := anyUsesWhereabouts(declared)
	switch {
	case in.whereabouts == nil && (!needed || in.otherWhereabouts != nil):
		return nil
	case !needed && !anyUsesWhereabouts(others):
		if held, err := addressesHeld(ctx, c); err != nil {
			return err
		} else if !held {
			return removeWhereabouts(ctx, c)
		}
	}
	crds, err := renderObjects("whereabouts-crds.yaml", nil)
	if err != nil {
		return err
	}
	for _, crd := range crds {
		if err := applyIfOwn(ctx, c, crd); err != nil {
			return err
		}
	}
	objects, err := renderWhereabouts(r.whereaboutsImage(in.whereabouts), r.settings().WhereaboutsReconcileSchedule, r.binDirs(in), r.settings().SparesCPU)
	if err != nil {
		return err
	}
	if err := applyAll(ctx, c, objects); err != nil || in.whereabouts == nil {
		return err
	}
	return r.restartOn(ctx, c, in.whereabouts, nodes, func(report *multusnode.Report) bool { return report.LacksWhereabouts })
}

func (r Request) whereaboutsImage(live *appsv1.DaemonSet) string {
	s := r.settings()
	tag := s.Catalog().Tag(catalog.Whereabouts)
	if live != nil && !r.Upgrade && s.WhereaboutsVersion == "" {
		if _, running, tagged := strings.Cut(path.Base(live.Spec.Template.Spec.Containers[0].Image), ":"); tagged {
			tag = running
		}
	}
	return s.Catalog().Repository(catalog.Whereabouts) + ":" + tag
}

// binDirs lists the plugin directory of each engine.
func (r Request) binDirs(in installed) (dirs []string) {
	for _, ds := range in.ours {
		if spec, ok := specOf(ds); ok {
			dirs = append(dirs, spec.Paths.BinDirs[0])
		}
	}
	for _, report := range r.Reports {
		dirs = append(dirs, report.Paths.BinDirs[0])
	}
	if len(dirs) == 0 {
		return []string{multusnode.DefaultBinDir}
	}
	return ordered.Unique(dirs)
}

func addressesHeld(ctx context.Context, c *apiclient.Client) (bool, error) {
	pools, err := listIn(ctx, c, ipPools, "")
	return slices.ContainsFunc(pools, func(pool *object) bool {
		allocations, _, _ := unstructured.NestedMap(pool.Object, "spec", "allocations")
		return len(allocations) > 0
	}), err
}

func removeWhereabouts(ctx context.Context, c *apiclient.Client) error {
	objects, err := renderWhereabouts("", "", nil, false)
	if err != nil {
		return err
	}
	// The DaemonSet goes last: while it is there, a run that was interrupted here comes back.
	slices.Reverse(objects)
	return deleteAll(ctx, c, objects)
}
