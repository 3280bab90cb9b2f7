// Package cluster holds the modules of `pinion-cluster`: those that talk to the API server.
// Each file adds one module to Modules from its init function.
package cluster

import "pinion/pkg/ansible/protocol"

// Modules is every module of this package.
var Modules = protocol.Set{}
