//go:build bench

package scale

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/kubernetes/scheme"

	"pinion/pkg/base/names"
	"pinion/pkg/cli/clusterview/clustertest"
	"pinion/pkg/network/multus"
	"pinion/test/labtest"
)

type object interface {
	metav1.Object
	runtime.Object
}

// store writes objects straight to etcd, as the API server would have. Through the API, each pod takes two requests,
// and filling the cluster takes far longer than all that is measured. Each gets the managed fields of model.
func store[T object](b *testing.B, s *server, prefix string, model metav1.Object, objects []T) {
	encoder := scheme.Codecs.EncoderForVersion(protobuf.NewSerializer(scheme.Scheme, scheme.Scheme), corev1.SchemeGroupVersion)
	const mostOperations = 128
	for batch := range slices.Chunk(objects, mostOperations) {
		var puts []any
		for _, o := range batch {
			o.SetUID(uuid.NewUUID())
			o.SetCreationTimestamp(metav1.Now())
			o.SetManagedFields(model.GetManagedFields())
			value, err := runtime.Encode(encoder, o)
			labtest.Must(b, err)
			puts = append(puts, map[string]any{"requestPut": map[string][]byte{"key": []byte(path.Join("/registry", prefix, o.GetNamespace(), o.GetName())), "value": value}})
		}
		body, err := json.Marshal(map[string]any{"success": puts})
		labtest.Must(b, err)
		response, err := http.Post(s.etcd+"/v3/kv/txn", "application/json", bytes.NewReader(body))
		labtest.Must(b, err)
		answer, err := io.ReadAll(response.Body)
		labtest.Must(b, err)
		labtest.Must(b, response.Body.Close())
		if response.StatusCode != http.StatusOK {
			b.Fatalf("etcd answers %s", answer)
		}
	}
}

var dryRun = metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}

func (s *server) storeNodes(b *testing.B, nodes []*corev1.Node) {
	for _, node := range nodes {
		// kubelet lists the images that it has, and they are most of a real Node.
		for i := range 20 {
			image := fmt.Sprintf("registry.example.com/team/image-%d", i)
			node.Status.Images = append(node.Status.Images, corev1.ContainerImage{Names: []string{fmt.Sprintf("%s@sha256:%064d", image, i), image + ":v1"}})
		}
	}
	model, err := s.CoreV1().Nodes().Create(b.Context(), nodes[0], dryRun)
	labtest.Must(b, err)
	store(b, s, "minions", model, nodes)
}

func (s *server) storePods(b *testing.B, pods []*corev1.Pod) {
	model, err := s.CoreV1().Pods(pods[0].Namespace).Create(b.Context(), pods[0], dryRun)
	labtest.Must(b, err)
	store(b, s, "pods", model, pods)
}

// newNodes returns nodes on the three engines in turn.
func newNodes(count int) []*corev1.Node {
	c := &clustertest.Cluster{}
	for i := range count {
		c.AddNode(fmt.Sprintf("worker-%04d", i), names.Engines[i%len(names.Engines)])
	}
	return c.Nodes
}

// runMultus installs Multus, and stands in for the DaemonSet controller and kubelet.
func (s *server) runMultus(b *testing.B, r multus.Request, nodes []*corev1.Node) {
	_, err := multus.Install(b.Context(), s.Client, r)
	labtest.Must(b, err)
	sets := map[string]*appsv1.DaemonSet{}
	for _, engine := range names.Engines {
		sets[engine], err = s.AppsV1().DaemonSets(multus.Namespace).Get(b.Context(), multus.DaemonSetName(engine), metav1.GetOptions{})
		labtest.Must(b, err)
	}
	var pods []*corev1.Pod
	for i, node := range nodes {
		ds := sets[names.Engines[i%len(names.Engines)]]
		pod := clustertest.PodOf(ds, node.Name)
		pod.Annotations, pods = ds.Spec.Template.Annotations, append(pods, pod)
	}
	s.storePods(b, pods)
}
