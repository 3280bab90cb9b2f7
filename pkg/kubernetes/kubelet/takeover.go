package kubelet

import (
	"maps"
	"path/filepath"
	"strings"

	"pinion/pkg/base/names"
	"pinion/pkg/base/tree"
	"pinion/pkg/config/live"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/host/formerunit"
	"pinion/pkg/host/keyedit"
)

// usual has kubelet's defaults under kubeadm, for the keys that kubeadm or Kubespray write.
const usual = `authentication/anonymous/enabled=false authentication/webhook/enabled=true authentication/x509/clientCAFile=/etc/kubernetes/pki/ca.crt
	authorization/mode=Webhook cgroupDriver=systemd staticPodPath=/etc/kubernetes/manifests rotateCertificates=true healthzBindAddress=127.0.0.1 healthzPort=10248
	address=0.0.0.0 address=:: readOnlyPort=0 containerLogMaxFiles=5 containerLogMaxSize=10Mi maxPods=110 podPidsLimit=-1 failSwapOn=true failCgroupV1=false
	nodeStatusUpdateFrequency=10s nodeStatusUpdateFrequency=0s eventRecordQPS=50 enforceNodeAllocatable=pods makeIPTablesUtilChains=true seccompDefault=false
	cpuManagerPolicy=none topologyManagerPolicy=none topologyManagerScope=container memorySwap/swapBehavior=NoSwap maxParallelImagePulls=1
	imageGCHighThresholdPercent=85 imageGCLowThresholdPercent=80 serializeImagePulls=true protectKernelDefaults=false serverTLSBootstrap=false
	logging/flushFrequency=0 logging/verbosity=0`

var formerUnit = formerunit.Unit{Name: Unit, Usual: []string{"EnvironmentFile=-/etc/kubernetes/kubelet.env", "IPAddress"}}

// Compare lists what Configure would change or lose of another installer's kubelet.
func Compare(h *host.Host, s settings.Host, node Node) (live.Differences, error) {
	// What Pinion's features have laid over it moves with them.
	dry := h.DryRun()
	overlaid, err := moveOverlays(dry)
	running, wanted, asked := Find(dry), Config(s, node), s.KubeletPatches()
	tree.Merge(asked, s.KubeletConfigExtraArgs)
	wanted["clusterDomain"] = s.DNSDomain
	if wanted["clusterDNS"] == nil {
		wanted["clusterDNS"] = s.DNSAddress()
	}
	for _, file := range h.List(dropInDir, "*.conf") {
		if file != ownDropIn {
			tree.Merge(wanted, readConfig(h, file))
		}
	}
	if overlaid["cpuManagerPolicy"] != nil {
		wanted["cpuManagerPolicy"] = running.Config["cpuManagerPolicy"]
	}
	variables := map[string]string{"maxPods": "kubelet_max_pods", "failSwapOn": "kubelet_fail_swap_on", "cpuManagerPolicy": "kubelet_cpu_manager_policy",
		"topologyManagerPolicy": "kubelet_topology_manager_policy", "topologyManagerScope": "kubelet_topology_manager_scope", "resolvConf": "kube_resolv_conf"}
	for _, scope := range []string{"kube", "system"} {
		for _, resource := range []string{"cpu", "memory", "ephemeral-storage", "pid"} {
			variables[scope+"Reserved/"+resource] = scope + "_" + strings.ReplaceAll(resource, "-", "_") + "_reserved"
		}
	}
	found := live.Comparison{Part: "kubelet", Live: running.Config, Wanted: wanted, Asked: asked, Settings: s, Defaults: usual,
		Place: "kubelet", Variables: variables, Extra: "kubelet_config_extra_args",
		Ignored: "apiVersion kind containerRuntimeEndpoint registerWithTaints kubeletCgroups logging/options", Own: "serializeImagePulls",
		Fixed: "cgroupDriver cgroupRoot cpuManagerPolicy memoryManagerPolicy clusterDomain serverTLSBootstrap"}.Differences()
	for i, d := range found {
		switch {
		case d.Setting == "clusterDNS" && strings.HasPrefix(d.Live, "169.254."):
			found[i].Fate, found[i].Keep = live.Fixed, map[string]any{"enable_nodelocaldns": true, "nodelocaldns_ip": d.Live}
		case d.Setting == "clusterDNS" && d.Fate == live.Lost && s.EnableNodeLocalDNS:
			found[i].Fate, found[i].Keep = live.Fixed, map[string]any{"enable_nodelocaldns": false}
		case d.Setting == "address" && d.Keep != nil && d.Live == s.IP:
			found[i].Keep = map[string]any{"kubelet_bind_address": live.OwnAddress}
		case d.Setting == "cgroupDriver":
			found[i].Keep = nil // Pinion's engines use systemd's.
		}
	}
	flags := live.Comparison{Part: "kubelet", Live: live.Flags(running.Flags), Wanted: live.Flags(ParseFlags(s.KubeletCustomFlags)), Asked: live.Flags(ParseFlags(s.KubeletCustomFlags)),
		Defaults: "root-dir=/var/lib/kubelet volume-plugin-dir=/usr/libexec/kubernetes/kubelet-plugins/volume/exec", Own: "v node-labels", Fixed: "root-dir",
		Ignored: "bootstrap-kubeconfig kubeconfig config config-dir node-ip hostname-override container-runtime-endpoint pod-infra-container-image runtime-cgroups"}.Differences()
	for _, d := range flags {
		d.Setting, d.Keep = "--"+d.Setting, map[string]any{"kubelet_custom_flags": []any{"--" + d.Setting + "=" + d.Live}}
		found = append(found, d)
	}
	if strings.Contains(h.Text(unitFile), "\nIPAddressDeny=") && !s.KubeletFirewall {
		found = append(found, live.Difference{Part: Unit, Setting: "IPAddressDeny", Live: "any", Fate: live.Lost, Keep: map[string]any{"kubelet_systemd_hardening": true}})
	}
	return append(found, formerUnit.Compare(h)...), err
}

// moveOverlays gives each overlay that is an edit of kubelet's config file a drop-in instead. It returns all their values.
func moveOverlays(h *host.Host) (all map[string]any, err error) {
	all, file := map[string]any{}, Find(h).ConfigFile
	for _, record := range h.List(names.StateDir+"/edits", owner+"-*.json") {
		edit, dry := strings.TrimSuffix(filepath.Base(record), ".json"), h.DryRun()
		if _, err := keyedit.Set(dry, edit, file, nil); err != nil {
			return nil, err
		}
		values, original := readConfig(h, file), readConfig(dry, file)
		maps.DeleteFunc(values, func(key string, value any) bool { return same(value, original[key]) })
		maps.Copy(all, values)
		if _, err := writeDropIn(h.As(edit), overlayFile(dropInDir, strings.TrimPrefix(edit, owner+"-")), values); err != nil {
			return nil, err
		}
		if _, err := keyedit.Set(h, edit, file, nil); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// Claim readies another installer's kubelet for Configure.
func Claim(h *host.Host, s settings.Host, node Node) error {
	h = h.As(owner)
	if err := formerUnit.Keep(h); err != nil {
		return err
	}
	if err := h.ClaimService(Unit, unitFile); err != nil {
		return err
	}
	// kubeadm's package has its command line in a drop-in, which an empty one of the same name hides.
	command := foreignCommand(h)
	if command != "" {
		if err := h.SaveFormer(command); err != nil {
			return err
		}
	}
	_, err := restartAfter(h, func(h *host.Host) (changed bool, err error) {
		if _, err := moveOverlays(h); err != nil {
			return false, err
		}
		// Without this file, Configure would take the CPU manager's policy for a new one.
		if changed, err = writeDropIn(h, ownDropIn, Config(s, node)); err != nil || command == "" {
			return changed, err
		}
		return h.WriteFile(names.UnitDir+"/"+Unit+".d/"+filepath.Base(command), []byte("# Written by Pinion, whose unit has the command line.\n"), 0o644)
	})
	return err
}
