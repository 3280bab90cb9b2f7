package coredns

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"pinion/pkg/addon"
	"pinion/pkg/addon/dns"
	"pinion/pkg/addon/former"
	"pinion/pkg/base/names"
	"pinion/pkg/base/tree"
	"pinion/pkg/config/catalog"
	"pinion/pkg/config/live"
	"pinion/pkg/config/settings"
	"pinion/pkg/kubernetes/apiclient"
)

// FormerAddress is that of the Service which Kubespray has in place of kubeadm's, or "".
func FormerAddress(ctx context.Context, c *apiclient.Client) (string, error) {
	service, err := c.CoreV1().Services(namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return "", apiclient.IgnoreNotFound(err)
	}
	return service.Spec.ClusterIP, nil
}

// Compare lists what kubeadm's CoreDNS, under these settings, would change or lose of the one that runs.
func Compare(ctx context.Context, c *apiclient.Client, s settings.Cluster) (live.Differences, error) {
	plain := s
	plain.KeptDNSAddress = ""
	holders, err := c.CoreV1().Services("").List(ctx, metav1.ListOptions{FieldSelector: "spec.clusterIP=" + plain.CoreDNSAddress()})
	if err != nil {
		return nil, err
	} else if len(holders.Items) > 0 && holders.Items[0].Name != "kube-dns" {
		return nil, fmt.Errorf("the Service %s/%s has the address %s, which kubeadm needs for kube-dns. Fix: give it another",
			holders.Items[0].Namespace, holders.Items[0].Name, plain.CoreDNSAddress())
	}
	config, unread := c.CoreV1().ConfigMaps(namespace).Get(ctx, name, metav1.GetOptions{})
	pods, err := c.AppsV1().Deployments(namespace).Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return live.Differences{{Part: name, Setting: "installer", Wanted: "Pinion's", Fate: live.Changed}}, nil
	} else if err := cmp.Or(unread, err); err != nil {
		return nil, err
	}
	role, err := c.RbacV1().ClusterRoles().Get(ctx, "system:coredns", metav1.GetOptions{})
	if apiclient.IgnoreNotFound(err) != nil {
		return nil, err
	}
	extras := former.Extras(pods.Spec.Template)
	maps.Copy(extras, former.Grants(role.Rules))
	return slices.Concat(comparePods(pods.Spec.Template.Spec, s), former.CompareExtras(name, extras, kubeadmsExtras(s)), compareCorefile(config.Data, s)), nil
}

func kubeadmsExtras(s settings.Cluster) addon.Map {
	pod := corev1.PodSpec{Volumes: []corev1.Volume{{Name: "config-volume"}}, Tolerations: []corev1.Toleration{{Key: "CriticalAddonsOnly"}, {Key: names.ControlPlaneLabel}}}
	for _, item := range s.CoreDNSTolerations {
		toleration, _ := item.(addon.Map)
		pod.Tolerations = append(pod.Tolerations, corev1.Toleration{Key: tree.Text(toleration, "key")})
	}
	extras := former.Extras(corev1.PodTemplateSpec{Spec: pod})
	maps.Copy(extras, former.Grants([]rbacv1.PolicyRule{{APIGroups: []string{"", "discovery.k8s.io"}, Resources: strings.Fields("endpoints services pods namespaces endpointslices")}}))
	return extras
}

func comparePods(pod corev1.PodSpec, s settings.Cluster) live.Differences {
	host := settings.Host{Cluster: s}
	resources := live.Comparison{Part: name, Settings: host, Place: "coredns-resources", Wanted: host.Tuned("coredns-resources"),
		Defaults: "limits/memory=170Mi requests/cpu=100m requests/memory=70Mi"}
	text, _ := json.Marshal(pod.Containers[0].Resources) // API objects always encode.
	_ = json.Unmarshal(text, &resources.Live)
	placement := live.Comparison{Part: name, Own: "image", Ignored: "nodeSelector/kubernetes.io/os",
		Live: addon.Map{"image": pod.Containers[0].Image, "nodeSelector": live.Flags(pod.NodeSelector)}, Wanted: addon.Map{"image": s.Catalog().Image(catalog.CoreDNS)}}
	return append(resources.Differences(), placement.Differences()...)
}

// usualLines are those of Kubespray's Corefile and kubeadm's that Pinion's says in another way, or does without.
var usualLines = regexp.MustCompile(`^(|}|#.*|log|reload|prefer_udp|ttl 30|disable \w+ \S+|cache \d+|hosts /etc/coredns/hosts)$`)

// compareCorefile goes by lines. Without a variable for it, the Corefile stays as it is.
func compareCorefile(data map[string]string, s settings.Cluster) live.Differences {
	lines := func(text string) addon.Map {
		found := addon.Map{}
		for line := range strings.Lines(text) {
			if line = strings.Join(strings.Fields(strings.TrimSuffix(strings.TrimSpace(line), "{")), " "); !usualLines.MatchString(line) {
				found[line] = "present"
			}
		}
		return found
	}
	wanted := cmp.Or(dns.Corefile(s), data["Corefile"])
	found := live.Comparison{Part: name + "/Corefile", Live: lines(data["Corefile"] + "\n" + data["hosts"]), Wanted: lines(wanted), Ignored: "hosts*"}.Differences()
	// kubeadm's pods see no other file of the ConfigMap.
	for key := range data {
		if key != "Corefile" && key != "hosts" {
			found = append(found, live.Difference{Part: name, Setting: key, Live: "present", Fate: live.Lost})
		}
	}
	return found
}
