// Package controller holds the modules of `pinion module`: those that run on the Ansible controller.
// Each file adds one module to Modules from its init function.
package controller

import "pinion/pkg/ansible/protocol"

// Modules is every module of this package.
var Modules = protocol.Set{}
