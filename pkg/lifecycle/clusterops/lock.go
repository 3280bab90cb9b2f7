package clusterops

import (
	"context"
	"encoding/json"
	"fmt"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"pinion/pkg/base/names"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/lifecycle/plan"
)

func readLock(ctx context.Context, c *apiclient.Client) (*plan.Holder, *coordinationv1.Lease, error) {
	lease, err := c.CoordinationV1().Leases(metav1.NamespaceSystem).Get(ctx, names.LockLease, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil, nil
	} else if err != nil {
		return nil, nil, fmt.Errorf("reading the cluster's lock: %w", err)
	}
	holder := &plan.Holder{}
	_ = json.Unmarshal([]byte(lease.Annotations[names.LockHolder]), holder) // An unreadable holder still holds, until force_unlock.
	return holder, lease, nil
}

// Lock takes the cluster for this run. It is no change to report, and check mode takes nothing.
// The Lease never expires: a drain may take hours, and only its controller can know that a run is dead.
func Lock(ctx context.Context, c *apiclient.Client, p plan.Plan) error {
	if c.Log.Check {
		return nil
	}
	leases := c.CoordinationV1().Leases(metav1.NamespaceSystem)
	identity, err := json.Marshal(p.Holder)
	if err != nil {
		return err
	}
	for {
		holder, old, err := readLock(ctx, c)
		lease := &coordinationv1.Lease{
			ObjectMeta: metav1.ObjectMeta{Name: names.LockLease, Annotations: map[string]string{names.LockHolder: string(identity)}},
			Spec:       coordinationv1.LeaseSpec{HolderIdentity: new(p.Holder.String())},
		}
		switch {
		case err != nil:
			return err
		case holder == nil:
			_, err = leases.Create(ctx, lease, metav1.CreateOptions{})
		case *holder == p.Holder:
			return nil
		case p.TakeOver != nil && *holder == *p.TakeOver:
			lease.ResourceVersion = old.ResourceVersion
			_, err = leases.Update(ctx, lease, metav1.UpdateOptions{})
		default:
			return plan.Locked(*holder)
		}
		if !apierrors.IsAlreadyExists(err) && !apierrors.IsConflict(err) {
			return err
		}
	}
}

// Unlock gives the cluster back, if this run holds it.
func Unlock(ctx context.Context, c *apiclient.Client, p plan.Plan) error {
	holder, lease, err := readLock(ctx, c)
	if holder == nil || *holder != p.Holder {
		return err
	}
	err = c.CoordinationV1().Leases(metav1.NamespaceSystem).Delete(ctx, names.LockLease, *metav1.NewRVDeletionPrecondition(lease.ResourceVersion))
	return apiclient.IgnoreNotFound(err)
}
