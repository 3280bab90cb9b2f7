// Package node holds the modules of `pinion-node`: those that read and change one host.
package node

import "pinion/pkg/ansible/protocol"

// Modules is every module of this package.
var Modules = protocol.Set{
	nodeFactsModule, preflightModule, nodeSetupModule, nodeJoinModule, nodeRebootModule, nodeRegisterModule, nodeResetModule,
	controlPlaneKeysModule, controlPlaneMendModule, apiProxyModule,
	certificatesModule, kubeletCertificateModule, kubeletCertificateSignModule,
	etcdMemberModule, etcdSnapshotModule, etcdRestoreModule,
	kernelArgsModule, pinningVerifyModule,
	multusNodeModule, multusSyncModule,
}
