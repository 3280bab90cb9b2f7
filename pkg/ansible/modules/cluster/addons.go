package cluster

import (
	"pinion/pkg/addon"
	"pinion/pkg/addon/source"
	"pinion/pkg/ansible/protocol"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/host/install"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/lifecycle/addons"
	"pinion/pkg/lifecycle/clusterops"
	"pinion/pkg/lifecycle/plan"
)

// addonInput is what any stage of the add-ons needs.
type addonInput struct {
	Plan     plan.Plan
	Run      settings.Run
	Settings settings.Cluster
	// Host has the mirrors and the proxy.
	Host  settings.Host
	Files addon.LocalFiles `optional:"true"`
}

func (in addonInput) run(call *protocol.Call, c *apiclient.Client, endpoint string) (addons.Run, error) {
	network, err := install.Options(host.New(call.Ctx, "/", call.Log), in.Host)
	return addons.Run{
		Client: c, Site: addon.Site{Cluster: in.Settings, Endpoint: endpoint, Nodes: len(in.Run.Inventory.Nodes), Proxy: in.Host.Proxy, Files: in.Files},
		Fetcher:  source.Fetcher{Site: in.Host.Catalog(), Options: network},
		Upgrades: in.Plan.Upgrades, Adopted: in.Plan.Adopted, TakesOver: in.Plan.Does().TakesOver, Unusable: in.Host.AdoptOnly,
	}, err
}

func (in addonInput) apply(call *protocol.Call, c *apiclient.Client, alive []string, stages ...addon.Stage) error {
	endpoint, err := clusterops.Endpoint(call.Ctx, c)
	if err != nil {
		return err
	}
	run, err := in.run(call, c, endpoint)
	run.EveryNode = len(alive) >= len(in.Run.Inventory.Nodes)
	for _, stage := range stages {
		if err == nil {
			err = run.Apply(call.Ctx, stage)
		}
	}
	return err
}

type addonsInput struct {
	Stage string   `json:"stage" default:"late" choices:"late,dns" doc:"late is all that comes once the nodes are open, and dns is node-local DNS alone."`
	Alive []string `json:"alive" doc:"The hosts that have not failed. Node-local DNS is removed only where they are all the nodes."`
	addonInput
}

var addonsModule = protocol.Define(protocol.Spec{
	Name:        "addons",
	Summary:     "Install, change and remove the add-ons",
	Description: []string{"Applies CoreDNS's settings, the add-ons that have a switch, and cluster_addons. A change whose pods cannot run is rolled back."},
}, func(call *protocol.Call, in addonsInput) (protocol.None, error) {
	return protocol.None{}, onCluster(call, "install the add-ons", func(c *apiclient.Client) error {
		return in.apply(call, c, in.Alive, addon.Stage(in.Stage))
	})
})
