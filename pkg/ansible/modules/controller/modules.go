// Package controller holds the modules of `pinion module`: those that run on the Ansible controller.
package controller

import "pinion/pkg/ansible/protocol"

// Modules is every module of this package.
var Modules = protocol.Set{settingsModule, planModule, stopModule, closingModule, kubeconfigFileModule, backupFileModule, takeoverReportModule, latencyReportModule}
