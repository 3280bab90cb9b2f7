// Package feature is what an optional part of a host, such as CPU isolation or Multus, has to provide. The order of the
// features is in pkg/lifecycle/hostsetup/order.go.
package feature

import (
	"pinion/pkg/base/problem"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/host/bootloader"
	"pinion/pkg/kubernetes/engine"
)

// Feature is called on every host, adopted ones too, whether or not the settings ask for it.
type Feature interface {
	// Check returns all that stands in the way of Apply. It changes nothing.
	Check(Pass) problem.List
	// Apply brings the host to the settings as far as the window allows, and takes the feature off where they no longer
	// ask for it. It neither reboots nor restarts kubelet: later steps do.
	Apply(Pass) (Result, error)
	// Remove takes the feature off a host that is being reset, from any half-built state.
	Remove(*host.Host) error
}

// Pass is what a feature is told of the host. Check gets no Window and no Binary.
type Pass struct {
	Host     *host.Host
	Settings *settings.Host
	// Engine is kubelet's, or on a bare host the one that is to be installed.
	Engine engine.Info
	Window Window
	// Binary returns the path on this host of one of Pinion's programs.
	Binary func(name string) (path string, err error)
}

// Window is how far a pass may disturb the node.
type Window int

const (
	// Busy is a node that runs pods.
	Busy Window = iota
	// Drained is one that runs none for now.
	Drained
	// Rebooting is one that is also rebooted, if it needs that, before it runs any.
	Rebooting
)

// Result is how far Apply got.
type Result struct {
	// Pending lists the changes that wait for a drain, or with NeedsReboot for a reboot.
	Pending     []string
	NeedsReboot bool
	// ReadyForReboot says that the host's files hold those changes, so that any reboot brings them into force.
	ReadyForReboot bool
	// KernelArgs go into the boot entries once every feature has written its files. If the running kernel has others,
	// the host needs a reboot and is ready for it. Nil leaves the entries alone.
	KernelArgs *bootloader.Request
	Report
}
