// Package node holds the modules of `pinion-node`: those that read and change one host.
package node

import (
	"pinion/pkg/ansible/protocol"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/lifecycle/facts"
	"pinion/pkg/lifecycle/plan"
)

// Modules is every module of this package.
var Modules = protocol.Set{
	nodeFactsModule, preflightModule, nodeSetupModule, nodeJoinModule, nodeRebootModule, nodeLookupModule, nodeRegisterModule, nodeResetModule,
	controlPlaneKeysModule, controlPlaneMendModule, apiProxyModule, firewallModule, hostResolverModule, policyRulesModule,
	certificatesModule, kubeletCertificateModule, kubeletCertificateSignModule, kubeletServingModule, encryptionKeyModule,
	etcdMemberModule, etcdSnapshotModule, etcdRestoreModule, etcdAuthorityModule, etcdServiceModule, etcdServersModule,
	kernelArgsModule, pinningVerifyModule, latencyMeasureModule, takeoverHostModule,
	multusNodeModule, multusSyncModule, sriovPortsModule,
}

// briefing is what a module knows of its host once the run is planned.
type briefing struct {
	Settings settings.Host
	Facts    facts.Facts
	Orders   plan.Orders
}

// thisHost is the machine that the module runs on.
func thisHost(call *protocol.Call) *host.Host { return host.New(call.Ctx, "/", call.Log) }

// locked gives its host to a module that changes it, and keeps other runs off meanwhile.
func locked[In, Out any](run func(*host.Host, *protocol.Call, In) (Out, error)) func(*protocol.Call, In) (Out, error) {
	return func(call *protocol.Call, in In) (out Out, err error) {
		h := thisHost(call)
		if err := h.Lock(); err != nil {
			return out, err
		}
		return run(h, call, in)
	}
}
