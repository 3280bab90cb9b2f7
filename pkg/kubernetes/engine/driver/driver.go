// Package driver says what Pinion needs of a container engine, and holds what the engines' drivers share.
package driver

import (
	"context"
	"time"

	"google.golang.org/grpc/status"

	"pinion/pkg/base/cpulist"
	"pinion/pkg/base/names"
	"pinion/pkg/base/problem"
	"pinion/pkg/config/live"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/host/distro"
	"pinion/pkg/kubernetes/engine/inspect"
)

// Traits are the plain facts about an engine.
type Traits struct {
	// Name is as container_manager has it, and Title as a message does. CLI is the command that shows its containers.
	Name, Title, CLI string
	// Endpoint is its usual CRI socket, and Unit serves that. Daemon runs the containers, and may be the same unit.
	Endpoint, Unit, Daemon string
	// ReloadVerb makes Daemon read its files again, and stops no container.
	ReloadVerb string
	// Files maps each file that Unit starts with to its template.
	Files map[string]string
	// NeedsPackages is false for an engine that can start while the host's packages install.
	NeedsPackages bool
	// ServesOthers is true where Unit may run more than Kubernetes' containers, and so outlasts a move to another engine.
	ServesOthers bool

	// NeedsHostRun is true where Multus's pod must mount /run with propagation.
	NeedsHostRun bool
	// CachesCNIConfig is true where a pod is torn down with the CNI config that it was made with.
	CachesCNIConfig bool
	// NetnsByPID is true where CNI is given /proc/PID/ns/net, so that there is no directory of namespaces.
	NetnsByPID bool
	// NoWebSockets is true where exec and attach work only by SPDY.
	NoWebSockets bool
	// CNIPoll is how often it reads the CNI config directory, or 0 if it watches that.
	CNIPoll time.Duration
}

// HasAdapter reports whether the CRI is a program apart. Daemon then has users of its own, and runs without it.
func (t Traits) HasAdapter() bool { return t.Unit != t.Daemon }

// Owner is the ledger owner of the engine's configuration.
func (t Traits) Owner() string { return "engine-" + t.Name }

// Directories are where an engine looks for CNI files. An empty one is the usual one.
type Directories struct {
	CNIConfDir string
	CNIBinDirs []string
	NetnsDir   string
}

// ProxyFile is the environment of an engine's units.
const ProxyFile = names.ConfigDir + "/proxy.env"

// Driver is one engine. It embeds Plain, and overrides what it needs.
type Driver interface {
	Traits() Traits
	inspect.Reader

	// Directories reads them from the engine behind endpoint.
	Directories(h *host.Host, endpoint string) Directories
	// Explain says why the CRI did not answer. With no cause, it says why the files turn the CRI off, or "".
	Explain(h *host.Host, endpoint string, cause error) string

	// Check finds what keeps Pinion from installing the engine.
	Check(h *host.Host, s settings.Host, system distro.OS) problem.List
	// Configure writes its files.
	Configure(h *host.Host, s settings.Host) error
	// Validate has the running engine's own program judge changed files.
	Validate(h *host.Host) error
	// StartDaemon comes before Unit's start. Without mayDisrupt, what would stop containers is returned as pending.
	StartDaemon(h *host.Host, mayDisrupt bool) (pending []string, err error)
	// BeforeRestart readies the running containers to outlive a restart of Daemon.
	BeforeRestart(h *host.Host) error
	// Healthy finds what an answer of the CRI would not show.
	Healthy(ctx context.Context) error
	// Unconfigure takes back what the ledger does not.
	Unconfigure(h *host.Host) error

	// Compare lists what Configure would change of another installer's engine, and Claim readies that one for Configure.
	Compare(h *host.Host, s settings.Host) (live.Differences, error)
	Claim(h *host.Host, s settings.Host) error

	// Locate finds its config files, given the flags that Daemon runs with.
	Locate(flags map[string]string, version string) inspect.Location
	// AddShim edits its files so that every handler goes through the shim.
	AddShim(h *host.Host, e inspect.Location) (changed bool, err error)
	// RemoveShim gives the running engine its own runtimes back. Containers carry on.
	RemoveShim(h *host.Host, e inspect.Location) error

	// Confine moves its containers outside Kubernetes to housekeeping, and Unconfine takes that back.
	Confine(h *host.Host, housekeeping cpulist.Set, newPools bool) error
	Unconfine(h *host.Host) error
	// ShimUsers returns the ids of such containers that it cannot start without the shim.
	ShimUsers(h *host.Host) ([]string, error)

	// Data lists what it writes by itself.
	Data() Data
	// Judge finds out whether it holds something that is not Kubernetes'. An engine that it runs on has been judged.
	Judge(h *host.Host, r *Removal) error
}

// Plain does nothing in the steps that most engines do not need, and fails in the others.
type Plain struct{}

// Unknown is the driver of an engine that Pinion does not support.
type Unknown struct {
	Plain
	inspect.Unknown
}

func (Plain) Traits() Traits                                     { return Traits{} }
func (Plain) Directories(*host.Host, string) Directories         { return Directories{} }
func (Plain) Data() Data                                         { return Data{} }
func (Plain) Judge(*host.Host, *Removal) error                   { return inspect.ErrUnknown }
func (Plain) Configure(*host.Host, settings.Host) error          { return inspect.ErrUnknown }
func (Plain) Locate(map[string]string, string) inspect.Location  { return inspect.Location{} }
func (Plain) AddShim(*host.Host, inspect.Location) (bool, error) { return false, inspect.ErrUnknown }
func (Plain) RemoveShim(*host.Host, inspect.Location) error      { return inspect.ErrUnknown }

func (Plain) Explain(_ *host.Host, _ string, cause error) string {
	return status.Convert(cause).Message()
}
func (Plain) Check(*host.Host, settings.Host, distro.OS) problem.List { return nil }
func (Plain) Validate(*host.Host) error                               { return nil }
func (Plain) StartDaemon(*host.Host, bool) ([]string, error)          { return nil, nil }
func (Plain) BeforeRestart(*host.Host) error                          { return nil }
func (Plain) Healthy(context.Context) error                           { return nil }
func (Plain) Unconfigure(*host.Host) error                            { return nil }
func (Plain) Confine(*host.Host, cpulist.Set, bool) error             { return nil }
func (Plain) Unconfine(*host.Host) error                              { return nil }
func (Plain) ShimUsers(*host.Host) ([]string, error)                  { return nil, nil }
func (Plain) Claim(*host.Host, settings.Host) error                   { return nil }

// Compare leaves the engine to its operator.
func (Plain) Compare(*host.Host, settings.Host) (live.Differences, error) {
	return live.Differences{live.Stays("engine", "installer", "another's", "Pinion's", "deploy_container_engine", false)}, nil
}
