package clusterops

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"regexp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"pinion/pkg/addon"
	"pinion/pkg/base/names"
	"pinion/pkg/config/settings"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/lifecycle/plan"
)

const takeoverRecord, takeoverKey = "pinion-takeover", "record.json"

// takeover stays on record once it is done, for the address.
type takeover struct {
	Format     int    `json:"format"`
	Done       bool   `json:"done"`
	DNSAddress string `json:"dns_address,omitempty"`
}

func readTakeover(ctx context.Context, c *apiclient.Client, state *plan.Cluster) error {
	text, err := configMapValue(ctx, c, metav1.NamespaceSystem, takeoverRecord, takeoverKey)
	if text == "" {
		return err
	}
	var r takeover
	if err := json.Unmarshal([]byte(text), &r); err != nil || r.Format > 1 {
		return fmt.Errorf("the ConfigMap kube-system/%s is damaged, or a later Pinion's", takeoverRecord)
	}
	state.TakingOver, state.DNSAddress = !r.Done, r.DNSAddress
	return nil
}

// RecordTakeover says that one has begun, or is done.
func RecordTakeover(ctx context.Context, c *apiclient.Client, s settings.Cluster, done bool) error {
	text, _ := json.Marshal(takeover{Format: 1, Done: done, DNSAddress: s.KeptDNSAddress}) // It holds only plain values.
	_, err := c.Apply(ctx, &unstructured.Unstructured{Object: addon.Object("v1", "ConfigMap", metav1.NamespaceSystem+"/"+takeoverRecord,
		addon.Map{"data": addon.Map{takeoverKey: string(text)}})})
	return err
}

// Redirect gives the endpoint to the pods that a default network sends to another installer's proxy on their node.
func Redirect(ctx context.Context, c *apiclient.Client, endpoint string) error {
	const name, hostKey, portKey = "kubernetes-services-endpoint", "KUBERNETES_SERVICE_HOST", "KUBERNETES_SERVICE_PORT"
	configMaps := c.CoreV1().ConfigMaps(metav1.NamespaceSystem)
	config, err := configMaps.Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return apiclient.IgnoreNotFound(err)
	}
	dialled := config.Data[hostKey]
	if dialled != "localhost" && dialled != "127.0.0.1" || net.JoinHostPort(dialled, config.Data[portKey]) == endpoint {
		return nil
	}
	config.Data[hostKey], config.Data[portKey], _ = net.SplitHostPort(endpoint)
	return c.Log.Do("point the ConfigMap "+name+" at "+endpoint, func() error {
		_, err := configMaps.Update(ctx, config, metav1.UpdateOptions{})
		return err
	})
}

// reopenTakeover is for a backup from before the end of one, whose objects dial a proxy that the hosts no longer have.
func reopenTakeover(ctx context.Context, c *apiclient.Client, s settings.Cluster) error {
	var state plan.Cluster
	if err := errors.Join(readKubeadmConfig(ctx, c, &state), readTakeover(ctx, c, &state)); err != nil {
		return err
	}
	if !state.TakingOver {
		if state.CertDir != names.KubesprayCertDir {
			return nil
		} else if err := RecordTakeover(ctx, c, s, false); err != nil {
			return err
		}
	}
	c.Log.Warn("The backup has the objects of the installer that was here before Pinion. Run takeover.yml again.")
	if err := Redirect(ctx, c, s.Endpoint()); err != nil {
		return err
	}
	configMaps := c.CoreV1().ConfigMaps(metav1.NamespaceSystem)
	proxy, err := configMaps.Get(ctx, "kube-proxy", metav1.GetOptions{})
	if err != nil || !localServer.MatchString(proxy.Data["kubeconfig.conf"]) {
		return apiclient.IgnoreNotFound(err)
	}
	proxy.Data["kubeconfig.conf"] = localServer.ReplaceAllLiteralString(proxy.Data["kubeconfig.conf"], "https://"+s.Endpoint())
	_, err = configMaps.Update(ctx, proxy, metav1.UpdateOptions{})
	return err
}

var localServer = regexp.MustCompile(`https://(127\.0\.0\.1|localhost):\d+`)
