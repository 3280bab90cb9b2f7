package multus

import (
	"context"
	"fmt"
	"math/big"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/network/multusnode"
)

// ReserveAddresses tells a restored whereabouts which addresses the pods really have. A pod whose sandbox is newer than
// the backup goes on running, with an address that the restored pool takes for free or for another pod's.
func ReserveAddresses(ctx context.Context, c *apiclient.Client, held []multusnode.Address) error {
	if len(held) == 0 {
		return nil
	}
	pods := map[string]*metav1.ObjectMeta{}
	if err := c.EachPod(ctx, metav1.ListOptions{}, func(pod *corev1.Pod) { pods[keyOf(pod)] = new(pod.ObjectMeta) }); err != nil {
		return err
	}
	// kubelet is ending the pods that the backup lacks, and an earlier pod may be taking their addresses over.
	held = slices.DeleteFunc(slices.Clone(held), func(a multusnode.Address) bool {
		return pods[a.Pod] == nil || a.UID != "" && a.UID != string(pods[a.Pod].UID)
	})
	for _, a := range held {
		displaced, err := reserve(ctx, c, a)
		switch rival := pods[displaced]; {
		case err != nil:
			return fmt.Errorf("reserving %s for the pod %s: %w", a.Prefix.Addr(), a.Pod, err)
		case rival == nil, slices.ContainsFunc(held, func(other multusnode.Address) bool { return other.Pod == displaced }):
		case metav1.GetControllerOfNoCopy(rival) == nil:
			c.Log.Warn("The pod %s has %s, which the backup gives to %s. If that pod now has it too, make it anew.",
				a.Pod, a.Prefix.Addr(), displaced)
		default:
			// The restore has brought it back, and it may have started with the address already.
			if _, err := c.Delete(ctx, ref("v1", "Pod", rival.Namespace, rival.Name)); err != nil {
				return err
			}
		}
	}
	return nil
}

// reserve writes what whereabouts itself would, and returns the pod for which the pool had the address.
func reserve(ctx context.Context, c *apiclient.Client, a multusnode.Address) (displaced string, err error) {
	subnet, ip := a.Prefix.Masked(), a.Prefix.Addr()
	spelling := strings.NewReplacer(":", "-", "/", "-")
	name := func(address string) string {
		return strings.TrimPrefix(a.NetworkName+"-", "-") + spelling.Replace(address)
	}
	reservation := name(ip.String())
	if strings.HasSuffix(reservation, "-") {
		reservation += "0"
	}
	offset := new(big.Int).Sub(new(big.Int).SetBytes(ip.AsSlice()), new(big.Int).SetBytes(subnet.Addr().AsSlice())).String()
	err = editOrCreate(ctx, c, ipPools, "IPPool", name(subnet.String()), func(pool map[string]any) {
		displaced, _, _ = unstructured.NestedString(pool, "spec", "allocations", offset, "podref")
		_ = unstructured.SetNestedField(pool, subnet.String(), "spec", "range") // The CRD makes these maps.
		holder := map[string]string{"id": a.Sandbox, "podref": a.Pod, "ifname": a.Interface}
		_ = unstructured.SetNestedStringMap(pool, holder, "spec", "allocations", offset)
	})
	if err != nil {
		return "", err
	}
	return displaced, editOrCreate(ctx, c, reservations, "OverlappingRangeIPReservation", reservation, func(o map[string]any) {
		o["spec"] = map[string]any{"podref": a.Pod, "ifname": a.Interface}
	})
}

// editOrCreate does nothing where the CRD is missing, since no whereabouts can give out an address then.
func editOrCreate(ctx context.Context, c *apiclient.Client, resource schema.GroupVersionResource, kind, name string,
	edit func(map[string]any)) error {
	objects := c.Dynamic.Resource(resource).Namespace(Namespace)
	return apiclient.RetryOnConflict(func() error {
		o, err := objects.Get(ctx, name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			o = ref(resource.GroupVersion().String(), kind, Namespace, name)
			edit(o.Object)
			_, err = objects.Create(ctx, o, metav1.CreateOptions{})
			return apiclient.IgnoreNotFound(err)
		} else if err == nil {
			edit(o.Object)
			_, err = objects.Update(ctx, o, metav1.UpdateOptions{})
		}
		return err
	})
}
