package multus

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"pinion/pkg/base/names"
	"pinion/pkg/kubernetes/apiclient"
)

// NodeAnnotation holds a Node's Proof as JSON.
const NodeAnnotation = "pinion.io/multus"

// modeOff marks a node whose pods no longer go through Multus, while other nodes still need the DaemonSet.
const modeOff = "off"

// parallelWrites bounds the requests in flight when every node needs one.
const parallelWrites = 16

// Proof says what a node's Multus was when a canary last got its interface there.
type Proof struct {
	Mode           string `json:"mode"`
	CNIVersion     string `json:"cniVersion,omitempty"`
	DefaultNetwork string `json:"defaultNetwork,omitempty"`
	// Fingerprint covers the DaemonSet's pod and the host's settings. A node whose fingerprint has changed is verified again.
	Fingerprint string `json:"fingerprint,omitempty"`
}

// ProofOf returns a node's proof, which is empty if it has none.
func ProofOf(node *corev1.Node) Proof {
	var p Proof
	if json.Unmarshal([]byte(node.Annotations[NodeAnnotation]), &p) != nil {
		return Proof{}
	}
	return p
}

// Off reports whether Multus was taken off the node on purpose.
func (p Proof) Off() bool { return p.Mode == modeOff }

func (p Proof) String() string {
	text, _ := json.Marshal(p) // A struct of strings always encodes.
	return string(text)
}

// nodeEdit is the labels and annotations to set on a Node. An empty value removes the key.
type nodeEdit struct{ labels, annotations map[string]string }

// editNodes patches those nodes on which the edit changes something.
func editNodes(ctx context.Context, c *apiclient.Client, nodes []*corev1.Node, edit func(*corev1.Node) nodeEdit) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelWrites)
	for _, node := range nodes {
		wanted := edit(node)
		labels, labelWords := differing(node.Labels, wanted.labels)
		annotations, annotationWords := differing(node.Annotations, wanted.annotations)
		if len(labels)+len(annotations) == 0 {
			continue
		}
		c.Log.Note("Node %s: %s", node.Name, strings.Join(append(labelWords, annotationWords...), ", "))
		if c.Log.Check {
			continue
		}
		group.Go(func() error {
			patch, err := json.Marshal(map[string]any{"metadata": map[string]any{"labels": labels, "annotations": annotations}})
			if err != nil {
				return err
			}
			updated, err := c.CoreV1().Nodes().Patch(ctx, node.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: names.FieldManager})
			if err == nil {
				node.ObjectMeta = updated.ObjectMeta
			} else if !apierrors.IsNotFound(err) {
				return fmt.Errorf("patching the Node %s: %w", node.Name, err)
			}
			return nil
		})
	}
	return group.Wait()
}

func differing(have, want map[string]string) (patch map[string]any, words []string) {
	patch = map[string]any{}
	for _, key := range slices.Sorted(maps.Keys(want)) {
		switch value := want[key]; value {
		case have[key]:
		case "":
			patch[key], words = nil, append(words, "remove "+key)
		default:
			patch[key], words = value, append(words, "set "+key)
		}
	}
	return patch, words
}

// withoutPrefix returns an edit that removes all of a node's labels under a prefix.
func withoutPrefix(node *corev1.Node, prefix string) map[string]string {
	labels := map[string]string{}
	for key := range node.Labels {
		if strings.HasPrefix(key, prefix) {
			labels[key] = ""
		}
	}
	return labels
}
