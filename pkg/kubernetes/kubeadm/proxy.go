package kubeadm

import (
	"reflect"
	"slices"

	"gopkg.in/yaml.v3"

	"pinion/pkg/base/tree"
	"pinion/pkg/config/settings"
	"pinion/pkg/kubernetes/kubelet"
)

func proxyConfig(s settings.Host) proxyConfiguration {
	c := proxyConfiguration{APIVersion: "kubeproxy.config.k8s.io/v1alpha1", Kind: "KubeProxyConfiguration",
		Mode: s.KubeProxyMode, FeatureGates: kubelet.FeatureGates(s.KubeFeatureGates)}
	if len(s.KubeProxyFeatureGates) > 0 {
		c.FeatureGates = kubelet.FeatureGates(s.KubeProxyFeatureGates)
	}
	c.IPVS.StrictARP, c.Conntrack.MaxPerCore = s.KubeProxyStrictARP, s.KubeProxyConntrackMaxPerCore
	if d := s.KubeProxyConntrackTCPCloseWaitTimeout; d != nil {
		c.Conntrack.CloseWait = d.String()
	}
	if d := s.KubeProxyConntrackTCPEstablishedTimeout; d != nil {
		c.Conntrack.Established = d.String()
	}
	return c
}

// proxyDocument is proxyConfig with the tunings.
func proxyDocument(s settings.Host) any {
	tunings, config := s.Tuned(kubeProxy), map[string]any{}
	if len(tunings) == 0 {
		return proxyConfig(s)
	}
	_ = yaml.Unmarshal(documents(proxyConfig(s)), &config) // It has just been encoded.
	tree.Merge(config, tunings)
	return config
}

// proxyDiffers compares those keys of kube-proxy's configuration that the inventory decides, or once did.
func (a addon) proxyDiffers(tunings []string) bool {
	read := func(o objects) (typed proxyConfiguration, whole map[string]any) {
		text := []byte(o["ConfigMap/kube-proxy"].Data["config.conf"])
		_, _ = yaml.Unmarshal(text, &typed), yaml.Unmarshal(text, &whole) // A damaged document holds nothing.
		return typed, whole
	}
	live, allLive := read(a.live)
	wanted, allWanted := read(a.wanted)
	return !reflect.DeepEqual(live, wanted) || slices.ContainsFunc(settings.TunedKeys(kubeProxy, tunings), func(key []string) bool {
		return !reflect.DeepEqual(tree.At(allLive, key...), tree.At(allWanted, key...))
	})
}
