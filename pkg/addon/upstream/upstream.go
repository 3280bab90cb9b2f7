// Package upstream describes the add-ons that Kubespray has a switch for.
package upstream

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	"pinion/pkg/addon"
	"pinion/pkg/base/names"
	"pinion/pkg/base/tree"
	"pinion/pkg/config/catalog"
	"pinion/pkg/config/settings"
)

// Wanted returns those that the settings turn on, each after any that it may need.
func Wanted(s addon.Site) []addon.Addon {
	return slices.Concat(localPath(s), metalLB(s), certManager(s), metricsServer(s))
}

var onControlPlanes = addon.Map{"key": names.ControlPlaneLabel, "operator": "Exists", "effect": "NoSchedule"}

func metricsServer(s addon.Site) []addon.Addon {
	if !s.MetricsServerEnabled {
		return nil
	}
	flags := settings.Host{Cluster: s.Cluster}.TunedFlags("metrics-server-flags")
	flags["kubelet-insecure-tls"] = strconv.FormatBool(*cmp.Or(s.MetricsInsecureTLS, new(true)))
	var args []string
	for _, name := range slices.Sorted(maps.Keys(flags)) {
		args = append(args, "--"+name+"="+flags[name])
	}
	values := addon.Map{"args": args, "tolerations": append([]any{onControlPlanes}, s.MetricsTolerations...)}
	if s.MetricsHostNetwork {
		values["containerPort"] = 4443 // The chart's is kubelet's.
	}
	return []addon.Addon{s.FromCatalog(addon.Addon{
		Name: "metrics-server", Namespace: "kube-system", Variable: "metrics_server_enabled", Stage: addon.Late,
		Values: addon.Layered(values, s.Tuned("metrics-server"), s.MetricsExtraValues),
		Sign:   addon.Object("apiregistration.k8s.io/v1", "APIService", "v1beta1.metrics.k8s.io", nil),
	}, catalog.MetricsServerChart, catalog.MetricsServer)}
}

func certManager(s addon.Site) []addon.Addon {
	if !s.CertManagerEnabled {
		return nil
	}
	namespace := cmp.Or(s.CertManagerNamespace, "cert-manager")
	// A run waits for the webhook's pod itself, so the chart's own check would only be one more image.
	values := addon.Map{"crds": addon.Map{"enabled": true}, "startupapicheck": addon.Map{"enabled": false}}
	if proxy := s.Proxy; proxy.HTTPProxy+proxy.HTTPSProxy != "" {
		values["http_proxy"], values["https_proxy"], values["no_proxy"] = proxy.HTTPProxy, proxy.HTTPSProxy, proxy.NoProxy
	}
	if ca := s.CertManagerTrustedCA; ca != "" {
		const name = "ca-internal-truststore"
		// The chart takes each further object as a template, in which the text must stay text.
		object, _ := json.Marshal(addon.Object("v1", "ConfigMap", namespace+"/"+name, addon.Map{"binaryData": addon.Map{"internal-ca.pem": []byte(ca + "\n")}}))
		values["extraObjects"], values["podAnnotations"] = []any{string(object)}, addon.RestartOn(ca)["annotations"]
		values["volumes"] = []any{addon.Map{"name": name, "configMap": addon.Map{"name": name}}}
		values["volumeMounts"] = []any{addon.Map{"name": name, "mountPath": "/etc/ssl/certs/internal-ca.pem", "subPath": "internal-ca.pem"}}
	}
	return []addon.Addon{s.FromCatalog(addon.Addon{
		Name: "cert-manager", Namespace: namespace, Variable: "cert_manager_enabled", Stage: addon.Late,
		Values: addon.Layered(values, s.Tuned("cert-manager"), s.CertManagerExtraValues),
		Fixed:  map[string]string{"cert_manager_namespace": namespace}, Sign: addon.Definition("certificates.cert-manager.io"),
	}, catalog.CertManagerChart, catalog.CertManager, catalog.CertManagerWebhook, catalog.CertManagerInjector)}
}

func localPath(s addon.Site) []addon.Addon {
	if !s.LocalPathEnabled {
		return nil
	}
	const name, upstreamNamespace = "local-path-provisioner", "local-path-storage"
	namespace, policy := s.LocalPathSpace(), cmp.Or(s.LocalPathReclaimPolicy, "Delete")
	config, _ := json.Marshal(addon.Map{"nodePathMap": []any{
		addon.Map{"node": "DEFAULT_PATH_FOR_NON_LISTED_NODES", "paths": []string{cmp.Or(s.LocalPathRoot, "/opt/"+name)}}}})
	command := []string{name, "--debug=" + strconv.FormatBool(s.LocalPathDebug), "start", "--config", "/etc/config/config.json"}
	// The helper's image stands inside a text, and wins over the provisioner's flag. It must also run on a full disk, to delete a volume.
	helper, _ := json.Marshal(addon.Object("v1", "Pod", "helper-pod", addon.Map{"spec": addon.Map{
		"priorityClassName": "system-node-critical", "tolerations": []any{addon.Map{"key": "node.kubernetes.io/disk-pressure", "operator": "Exists"}},
		"containers": []any{addon.Map{"name": "helper-pod", "image": s.Catalog().Image(catalog.LocalPathHelper), "imagePullPolicy": "IfNotPresent"}}}}))
	pods := addon.ContainerPatch(addon.Map{"name": name, "command": command, "resources": s.LocalPathResources})
	tree.Merge(pods, addon.PodPatch(addon.Map{"metadata": addon.RestartOn(string(helper) + string(config))}))
	isDefault := addon.Map{"storageclass.kubernetes.io/is-default-class": strconv.FormatBool(*cmp.Or(s.LocalPathIsDefault, new(true)))}
	return []addon.Addon{s.FromCatalog(addon.Addon{
		Name: name, Namespace: namespace, Variable: "local_path_provisioner_enabled", Stage: addon.Late,
		Replace: []string{upstreamNamespace, strconv.Quote(namespace)},
		Patches: []settings.Patches{{
			"ConfigMap/local-path-config": {"data": addon.Map{"config.json": string(config), "helperPod.yaml": string(helper)}},
			"Deployment/" + name:          pods,
			"StorageClass/local-path":     {"metadata": addon.Map{"name": cmp.Or(s.LocalPathClass, "local-path"), "annotations": isDefault}, "reclaimPolicy": policy},
		}, s.LocalPathExtraValues},
		Fixed: map[string]string{"local_path_provisioner_namespace": namespace, "local_path_provisioner_reclaim_policy": policy},
		Sign:  addon.Object("rbac.authorization.k8s.io/v1", "ClusterRole", name+"-role", nil),
	}, catalog.LocalPathManifest, catalog.LocalPath, catalog.LocalPathHelper)}
}
