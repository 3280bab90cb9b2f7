// Package clusterops reads and changes a cluster's own objects: its Nodes, lock, join tokens and default network.
package clusterops

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"strings"
	"time"

	"gopkg.in/yaml.v3"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/tools/clientcmd"

	"pinion/pkg/base/names"
	"pinion/pkg/base/wait"
	"pinion/pkg/config/settings"
	"pinion/pkg/cpu/agent/config"
	"pinion/pkg/cpu/agentreport"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/kubernetes/identity"
	"pinion/pkg/lifecycle/plan"
)

// ErrNoAnswer says that the API server stayed silent.
var ErrNoAnswer = errors.New("the API server does not answer")

// State returns what a plan needs to know of the cluster. The API server may take a minute to answer at all.
// batchLabel is the one that serial names, if any.
func State(ctx context.Context, c *apiclient.Client, batchLabel string) (state plan.Cluster, err error) {
	var about version.Info
	err = wait.For(ctx, "the API server at "+c.Config.Host, time.Minute, func(ctx context.Context) error {
		// The client would repeat a request for longer than the whole wait, and keep the reason to itself.
		ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
		defer cancel()
		answer, err := c.Discovery().RESTClient().Get().AbsPath("/version").DoRaw(ctx)
		if err != nil {
			return err
		}
		return json.Unmarshal(answer, &about)
	})
	if err != nil {
		return state, fmt.Errorf("%w: %w", ErrNoAnswer, err)
	}
	state.ID = identity.ClusterID(c.Config.CAData)
	if state.DefaultNetwork, err = installedNetwork(ctx, c); err != nil {
		return state, err
	}
	state.Version, state.Nodes = strings.TrimPrefix(about.GitVersion, "v"), map[string]plan.Node{}
	if err := errors.Join(readKubeadmConfig(ctx, c, &state), readTakeover(ctx, c, &state)); err != nil {
		return state, err
	}
	proxy, err := configMapValue(ctx, c, metav1.NamespaceSystem, "kube-proxy", "kubeconfig.conf")
	if err != nil {
		return state, err
	}
	if config, err := clientcmd.Load([]byte(proxy)); err == nil {
		for _, target := range config.Clusters {
			if address, err := url.Parse(target.Server); err == nil {
				state.ProxyEndpoint = address.Host
			}
		}
	}
	if state.Lock, _, err = readLock(ctx, c); err != nil {
		return state, err
	}
	err = apiclient.Each(ctx, c.CoreV1().Nodes().List, metav1.ListOptions{}, func(node *corev1.Node) error {
		_, controlPlane := node.Labels[names.ControlPlaneLabel]
		entry := plan.Node{ControlPlane: controlPlane, Version: node.Status.NodeInfo.KubeletVersion, Starting: starting(node), Cordoned: node.Annotations[names.CordonAnnotation] != "",
			MachineID: node.Status.NodeInfo.MachineID, Ready: apiclient.NodeReady(node) == nil, Unschedulable: node.Spec.Unschedulable,
			Evicted: node.Annotations[names.EvictedAnnotation] != "", Batch: node.Labels[batchLabel]}
		if r, err := agentreport.Parse(node.Annotations[agentreport.Annotation]); err == nil {
			entry.KubeletPins = r.Mode == config.ModeKubelet
		}
		for _, address := range node.Status.Addresses {
			if address.Type == corev1.NodeInternalIP && entry.IP == "" {
				entry.IP = address.Address
			} else if address.Type == corev1.NodeInternalIP {
				entry.SecondIP = address.Address
			}
		}
		state.Nodes[node.Name] = entry
		return nil
	})
	return state, err
}

func configMapValue(ctx context.Context, c *apiclient.Client, namespace, name, key string) (string, error) {
	configMap, err := c.CoreV1().ConfigMaps(namespace).Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return "", nil
	} else if err != nil {
		return "", fmt.Errorf("reading the %s ConfigMap: %w", name, err)
	}
	return configMap.Data[key], nil
}

func readKubeadmConfig(ctx context.Context, c *apiclient.Client, state *plan.Cluster) error {
	text, err := configMapValue(ctx, c, metav1.NamespaceSystem, "kubeadm-config", "ClusterConfiguration")
	if err != nil {
		return err
	}
	var config struct {
		Endpoint   string            `yaml:"controlPlaneEndpoint"`
		CertDir    string            `yaml:"certificatesDir"`
		Networking map[string]string `yaml:"networking"`
		Etcd       struct {
			Local struct {
				DataDir string `yaml:"dataDir"`
			}
		}
		ControllerManager struct {
			ExtraArgs yaml.Node `yaml:"extraArgs"`
		} `yaml:"controllerManager"`
	}
	if err := yaml.Unmarshal([]byte(text), &config); err != nil {
		return fmt.Errorf("reading the kubeadm-config ConfigMap: %w", err)
	}
	state.Endpoint, state.CertDir = config.Endpoint, config.CertDir
	if address, err := url.Parse(c.Config.Host); err == nil && state.Endpoint == "" {
		state.Endpoint = address.Host
	}
	built := map[string]string{"dataDir": config.Etcd.Local.DataDir}
	maps.Copy(built, config.Networking)
	var args []struct{ Name, Value string }
	_ = config.ControllerManager.ExtraArgs.Decode(&args) // An adopted cluster may have the older form, a map.
	for _, arg := range args {
		built[arg.Name] = arg.Value
	}
	state.Fixed = settings.FixedIn(built)
	endpoints, err := c.DiscoveryV1().EndpointSlices(metav1.NamespaceDefault).Get(ctx, "kubernetes", metav1.GetOptions{})
	if err == nil && len(endpoints.Ports) > 0 && endpoints.Ports[0].Port != nil {
		state.Fixed["kube_apiserver_port"] = fmt.Sprint(*endpoints.Ports[0].Port)
	}
	return nil
}
