// Package cluster holds the modules of `pinion-cluster`: those that talk to the API server.
package cluster

import "pinion/pkg/ansible/protocol"

// Modules is every module of this package.
var Modules = protocol.Set{
	clusterStateModule, clusterLockModule, clusterRestoredModule, adminKubeconfigModule, joinTokenModule, defaultNetworkModule, addonsModule,
	nodeLabelsModule, nodeDrainModule, nodeServingModule, nodeReleaseModule, nodeMissingModule, nodeDeleteModule, nodeDisownModule,
	multusModule, multusTakeoverModule, multusCanaryModule, whereaboutsFreeModule,
	secretsRewriteModule, anonymousAccessModule, takeoverClusterModule,
	verifyModule, latencyCoresModule, summaryModule,
}
