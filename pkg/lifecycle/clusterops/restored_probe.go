package clusterops

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/yaml"

	"pinion/pkg/base/render"
	"pinion/pkg/config/catalog"
	"pinion/pkg/config/settings"
	"pinion/pkg/kubernetes/apiclient"
)

//go:embed templates
var templates embed.FS

const probeLabel = "pinion.io/restore-probe"

var probeSelector = metav1.ListOptions{LabelSelector: probeLabel}

// startProbes makes a Service that leads to the API servers, and a DaemonSet whose pods are ready once their kubelet
// reaches it. A ready pod so shows that the controllers, the scheduler, kubelet, the pod network and kube-proxy all
// follow the restored data. They are a measurement, and no change to report.
func startProbes(ctx context.Context, c *apiclient.Client, s settings.Cluster) error {
	servers, err := c.DiscoveryV1().EndpointSlices(metav1.NamespaceDefault).Get(ctx, "kubernetes", metav1.GetOptions{})
	if err != nil || len(servers.Endpoints) == 0 {
		return cmp.Or(err, errors.New("the Service kubernetes has no endpoint"))
	}
	removeProbes(ctx, c) // The backup may hold those of a restore that was cut short.
	// With a port of its own, no rule for an earlier probe can answer.
	meta := metav1.ObjectMeta{GenerateName: "pinion-restore-probe-", Labels: map[string]string{probeLabel: "true"}}
	port := corev1.ServicePort{Name: "https", Port: 20000 + rand.Int32N(10000)}
	service, err := c.CoreV1().Services(metav1.NamespaceSystem).Create(ctx,
		&corev1.Service{ObjectMeta: meta, Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{port}}}, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	servers.ObjectMeta = metav1.ObjectMeta{Name: service.Name,
		Labels:          map[string]string{discoveryv1.LabelServiceName: service.Name, discoveryv1.LabelManagedBy: "pinion.io"},
		OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "Service", Name: service.Name, UID: service.UID}}}
	if _, err := c.DiscoveryV1().EndpointSlices(metav1.NamespaceSystem).Create(ctx, servers, metav1.CreateOptions{}); err != nil {
		return err
	}
	text, err := render.Template(templates, "restore-probe.yaml", map[string]any{"Name": service.Name, "Label": probeLabel,
		"Image": s.Catalog().Image(catalog.Pause), "Address": service.Spec.ClusterIP, "Port": port.Port})
	if err != nil {
		return err
	}
	var probes appsv1.DaemonSet
	if err := yaml.Unmarshal(text, &probes); err != nil {
		return err
	}
	_, err = c.AppsV1().DaemonSets(metav1.NamespaceSystem).Create(ctx, &probes, metav1.CreateOptions{})
	return err
}

func removeProbes(ctx context.Context, c *apiclient.Client) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	services := c.CoreV1().Services(metav1.NamespaceSystem)
	err := errors.Join(
		c.AppsV1().DaemonSets(metav1.NamespaceSystem).DeleteCollection(ctx, metav1.DeleteOptions{}, probeSelector),
		c.CoreV1().Pods(metav1.NamespaceSystem).DeleteCollection(ctx, metav1.DeleteOptions{}, probeSelector),
		apiclient.Each(ctx, services.List, probeSelector, func(service *corev1.Service) error {
			return services.Delete(ctx, service.Name, metav1.DeleteOptions{})
		}))
	if err != nil {
		c.Log.Warn("The objects with the label %s in kube-system could not be deleted: %v", probeLabel, err)
	}
}

func judgeProbe(pod *corev1.Pod) (state string, err error) {
	if pod == nil {
		return "", errors.New("the controller manager has made no new pod for it")
	}
	for _, condition := range pod.Status.Conditions {
		switch {
		case condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue:
			return "Ready; a new pod starts, and a new Service answers", nil
		case condition.Type == corev1.PodScheduled && strings.Contains(condition.Message, "Too many pods"):
			return "Ready; it is full, so no new pod was tried", nil
		}
	}
	switch {
	case pod.Spec.NodeName == "":
		return "", errors.New("the scheduler has not placed a new pod on it")
	case pod.Status.Phase == corev1.PodRunning:
		return "", errors.New("a new Service does not answer there, so kube-proxy's rules are stale")
	}
	why := pod.Status.Message
	for _, container := range pod.Status.ContainerStatuses {
		if waiting := container.State.Waiting; waiting != nil {
			why = strings.TrimSpace(waiting.Reason + " " + waiting.Message)
		}
	}
	return "", fmt.Errorf("a new pod does not start: %s", cmp.Or(why, string(pod.Status.Phase)))
}
