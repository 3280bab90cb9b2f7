// Package node holds the modules of `pinion-node`: those that read and change one host.
// Each file adds one module to Modules from its init function.
package node

import "pinion/pkg/ansible/protocol"

// Modules is every module of this package.
var Modules = protocol.Set{}
