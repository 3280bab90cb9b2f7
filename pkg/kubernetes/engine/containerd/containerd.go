// Package containerd is the driver of containerd.
package containerd

import (
	"cmp"
	"context"
	"embed"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"pinion/pkg/base/names"
	"pinion/pkg/base/problem"
	"pinion/pkg/config/catalog"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/host/distro"
	"pinion/pkg/host/rendered"
	"pinion/pkg/kubernetes/engine/containerd/containerdconfig"
	"pinion/pkg/kubernetes/engine/driver"
	"pinion/pkg/kubernetes/engine/inspect"
)

//go:embed templates
var templates embed.FS

const (
	unit       = "containerd.service"
	endpoint   = "unix:///run/containerd/containerd.sock"
	configFile = "/etc/containerd/config.toml"
)

// Driver runs upstream's release under a unit of Pinion's.
type Driver struct {
	driver.Plain
	containerdconfig.Reader
}

func (Driver) Traits() driver.Traits {
	return driver.Traits{
		Name: names.Containerd, Title: "containerd", CLI: "crictl", Endpoint: endpoint, Unit: unit, Daemon: unit, ReloadVerb: "restart",
		Files:        map[string]string{names.UnitDir + "/" + unit: unit, configFile: "containerd.toml"},
		ServesOthers: true,
	}
}

func (Driver) Check(_ *host.Host, s settings.Host, _ distro.OS) (problems problem.List) {
	if strings.HasPrefix(s.ContainerdVersion, "1.") {
		problems.Add("containerd_version", "use a 2.x version, or install it yourself and set deploy_container_engine: false",
			"Pinion installs only containerd 2")
	}
	return problems
}

func (d Driver) Configure(h *host.Host, s settings.Host) error {
	data := map[string]any{"Pause": s.Catalog().Image(catalog.Pause), "Tunings": assignments(nil, s.Tuned(names.Containerd)), "Runtimes": runtimes(s),
		"Default": cmp.Or(s.ContainerdDefaultRuntime, "runc")}
	if err := rendered.Write(h, templates, d.Traits().Files, data); err != nil {
		return err
	}
	return writeRegistries(h, s)
}

// Validate shows a fault in one of the operator's files while containerd still runs. No rollback would mend it.
func (Driver) Validate(h *host.Host) error {
	if _, err := h.Query("containerd", "config", "dump"); err != nil {
		return fmt.Errorf("containerd was not restarted, since it refuses its configuration. Fix: correct the file that it names\n%w", err)
	}
	return nil
}

func (Driver) Locate(flags map[string]string, version string) inspect.Location {
	return inspect.Location{Config: cmp.Or(flags["config"], flags["c"], configFile), ReplacesSections: strings.HasPrefix(version, "1.")}
}

func (Driver) Directories(h *host.Host, endpoint string) (dirs driver.Directories) {
	var config struct {
		CNI struct {
			ConfDir, BinDir string
			BinDirs         []string
		}
		NetnsMountsUnderStateDir bool
		StateDir                 string
	}
	ctx, cancel := context.WithTimeout(h.Ctx, 10*time.Second)
	defer cancel()
	if !h.Live() || containerdconfig.Running(ctx, endpoint, &config) != nil {
		return dirs
	}
	dirs = driver.Directories{CNIConfDir: config.CNI.ConfDir, CNIBinDirs: config.CNI.BinDirs}
	if config.CNI.BinDir != "" {
		dirs.CNIBinDirs = []string{config.CNI.BinDir}
	}
	if config.NetnsMountsUnderStateDir {
		dirs.NetnsDir = filepath.Join(config.StateDir, "netns")
	}
	return dirs
}
