package clusterops

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	coreapply "k8s.io/client-go/applyconfigurations/core/v1"

	"pinion/pkg/base/names"
	"pinion/pkg/base/parallel"
	"pinion/pkg/kubernetes/apiclient"
)

// keyRecord is in the cluster, so that a restore takes it back along with the Secrets.
const keyRecord = "pinion-encryption"

// SecretsKey names the key with which RewriteSecrets last ended, or gives "".
func SecretsKey(ctx context.Context, c *apiclient.Client) (string, error) {
	return configMapValue(ctx, c, metav1.NamespaceSystem, keyRecord, "key")
}

// RewriteSecrets has the API servers store every Secret with the key that they now write with. No Secret is read here:
// an empty patch is written only where the stored form is out of date.
func RewriteSecrets(ctx context.Context, c *apiclient.Client, key string) error {
	return c.Log.Do("store every Secret with the key "+key, func() error {
		secrets := c.Metadata.Resource(corev1.SchemeGroupVersion.WithResource("secrets"))
		var all []types.NamespacedName
		if err := apiclient.Each(ctx, secrets.List, metav1.ListOptions{}, func(secret *metav1.PartialObjectMetadata) error {
			all = append(all, types.NamespacedName{Namespace: secret.Namespace, Name: secret.Name})
			return nil
		}); err != nil {
			return err
		}
		if err := parallel.Each(ctx, 8, all, func(ctx context.Context, secret types.NamespacedName) error {
			_, err := secrets.Namespace(secret.Namespace).Patch(ctx, secret.Name, types.MergePatchType, []byte("{}"), metav1.PatchOptions{})
			if apiclient.IgnoreNotFound(err) != nil {
				return fmt.Errorf("the Secret %s keeps its earlier form: %w", secret, err)
			}
			return nil
		}); err != nil {
			return fmt.Errorf("%w\nFix: mend that, and run cluster.yml", err)
		}
		_, err := c.CoreV1().ConfigMaps(metav1.NamespaceSystem).Apply(ctx, coreapply.ConfigMap(keyRecord, metav1.NamespaceSystem).WithData(map[string]string{"key": key}),
			metav1.ApplyOptions{FieldManager: names.FieldManager, Force: true})
		return err
	})
}
