package cluster

import (
	"errors"
	"slices"

	"pinion/pkg/ansible/protocol"
	"pinion/pkg/base/names"
	"pinion/pkg/config/settings"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/lifecycle/records"
	"pinion/pkg/network/multus"
	"pinion/pkg/network/multusnode"
)

type multusInput struct {
	State   string   `json:"state" choices:"present,absent,rendered" doc:"rendered only returns the manifests, and needs no cluster. Unset, it follows kube_network_plugin_multus, or else is present."`
	Mode    string   `json:"mode" choices:"thin,thick" doc:"Unset, it is multus_mode, or else the running mode, or else thin."`
	Engines []string `json:"engines" choices:"containerd,crio,docker" doc:"The engines to render. Unset, it is all. A cluster's engines always come from its Nodes."`
	Hosts   []string `json:"hosts" doc:"The inventory hosts that multus_node has prepared. The module waits for their pods, and applies multus_networks."`
	Upgrade bool     `json:"upgrade" doc:"Move a running Multus and whereabouts to the pinned versions. Otherwise they change only to a version that the inventory names."`

	Settings *settings.Cluster
	Reports  map[string]*multusnode.Report `optional:"true"`
}

type multusOutput struct {
	Manifests string `json:"manifests" doc:"The objects, as YAML text."`
	Pending   bool   `json:"pending" doc:"Whether any of hosts has yet to be verified or cleaned."`

	Reports  map[string]*multusnode.Report
	Unproven records.UnprovenHosts
}

var multusModule = protocol.Define(protocol.Spec{
	Name:    "multus",
	Summary: "Run one Multus DaemonSet for each container engine",
	Description: []string{
		"Each engine in the Nodes' pinion.io/container-engine label gets the DaemonSet kube-multus-ENGINE, and loses it with its last node.",
		"The pods bring the binary and the credentials. The role pinion.cluster.multus also sets up the hosts, which keep the live CNI config.",
		"absent keeps the CRD and the NetworkAttachmentDefinitions.",
	},
	Examples: `- name: Render thick Multus for every engine
  pinion.cluster.multus:
    state: rendered
    mode: thick

- name: Drop the DaemonSet of an engine whose last node is gone
  pinion.cluster.multus:
`,
	HostsArgument: "hosts",
}, runMultus)

func runMultus(call *protocol.Call, in multusInput) (result multusOutput, err error) {
	r := multus.Request{Settings: in.Settings, Mode: in.Mode, Upgrade: in.Upgrade}
	if len(in.Hosts) > 0 {
		if r.Reports = in.Reports; r.Reports == nil {
			return result, protocol.MissingRecord[multusnode.Report]()
		}
	}
	if in.State == "rendered" {
		result.Manifests, err = renderMultus(r, in.Engines)
		return result, err
	}
	if len(in.Engines) > 0 {
		call.Log.Warn("engines is only for state rendered: a cluster's engines come from its Nodes.")
	}
	present := in.State == "present" || in.State == "" && (r.Settings == nil || r.Settings.KubeNetworkPluginMultus)
	c, err := apiclient.Connect(call.Log)
	switch unbuilt := errors.Is(err, apiclient.ErrNoCluster) && call.Log.Check; {
	case unbuilt && present:
		result.Manifests, err = planMultus(call, r)
		return result, err
	case unbuilt:
		return result, nil
	case err != nil:
		return result, err
	case present:
		result.Manifests, err = installMultus(call, c, r)
	default:
		err = multus.Uninstall(call.Ctx, c, r)
	}
	result.Reports = r.Reports
	result.Unproven = slices.DeleteFunc(append([]string{}, in.Hosts...), func(name string) bool { return r.Reports[name] == nil || !r.Reports[name].NeedsLastSteps })
	result.Pending = len(result.Unproven) > 0
	return result, err
}

func installMultus(call *protocol.Call, c *apiclient.Client, r multus.Request) (string, error) {
	applied, err := multus.Install(call.Ctx, c, r)
	if err == nil && len(r.Reports) > 0 {
		err = multus.Declare(call.Ctx, c, r)
	}
	if err != nil {
		return "", err
	}
	if applied == nil {
		// Hosts that were readied before they joined must make room for the other manager's Multus.
		for _, report := range r.Reports {
			report.NeedsLastSteps = report.Unsettled
		}
		return "", nil
	}
	if len(r.Reports) > 0 {
		if err := multus.AwaitRollout(call.Ctx, c, r); err != nil {
			return "", err
		}
	}
	return applied.YAML()
}

func renderMultus(r multus.Request, engines []string) (string, error) {
	var specs []multus.Spec
	for _, engine := range names.Engines {
		if len(engines) > 0 && !slices.Contains(engines, engine) {
			continue
		}
		spec, err := r.Spec(engine, nil, false)
		if err != nil {
			return "", err
		}
		specs = append(specs, spec)
	}
	m, err := multus.Render(specs)
	if err != nil {
		return "", err
	}
	return m.YAML()
}

// planMultus shows what a cluster that is still to be built would get.
func planMultus(call *protocol.Call, r multus.Request) (string, error) {
	var engines []string
	for _, report := range r.Reports {
		engines = append(engines, report.Engine)
	}
	manifests, err := renderMultus(r, engines)
	call.Log.Diff("Multus", "", manifests)
	if r.Settings != nil {
		for _, n := range r.Settings.MultusNetworks {
			call.Log.Note("create NetworkAttachmentDefinition %s", n.Key())
		}
	}
	return manifests, err
}
