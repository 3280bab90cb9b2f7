package cluster

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"pinion/pkg/addon"
	"pinion/pkg/ansible/protocol"
	"pinion/pkg/kubernetes/apiclient"
)

var anonymousAccessModule = protocol.Define(protocol.Spec{
	Name:        "anonymous_access",
	Summary:     "Keep cluster-info from those without credentials",
	Description: []string{"Deletes the RoleBinding that kubeadm makes at each build and upgrade. Pinion's nodes join without it."},
}, func(call *protocol.Call, _ struct{}) (none protocol.None, err error) {
	binding := addon.Object("rbac.authorization.k8s.io/v1", "RoleBinding", "kube-public/kubeadm:bootstrap-signer-clusterinfo", nil)
	return none, onCluster(call, "", func(c *apiclient.Client) error {
		_, err := c.Delete(call.Ctx, &unstructured.Unstructured{Object: binding})
		return err
	})
})
