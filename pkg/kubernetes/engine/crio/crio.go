// Package crio is the driver of CRI-O.
package crio

import (
	"cmp"
	"embed"
	"path/filepath"

	"github.com/pelletier/go-toml/v2"

	"pinion/pkg/base/names"
	"pinion/pkg/base/ordered"
	"pinion/pkg/config/catalog"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/host/rendered"
	"pinion/pkg/kubernetes/engine/crio/crioconfig"
	"pinion/pkg/kubernetes/engine/driver"
	"pinion/pkg/kubernetes/engine/inspect"
)

//go:embed templates
var templates embed.FS

const unit, policyFile = "crio.service", "/etc/crio/policy.json"

// Driver runs upstream's static bundle under a unit of Pinion's.
type Driver struct {
	driver.Plain
	crioconfig.Reader
}

func (Driver) Traits() driver.Traits {
	return driver.Traits{
		Name: names.CRIO, Title: "CRI-O", CLI: "crictl", Endpoint: "unix:///run/crio/crio.sock", Unit: unit, Daemon: unit, ReloadVerb: "restart",
		Files: map[string]string{
			names.UnitDir + "/" + unit:                         unit,
			"/etc/crio/crio.conf.d/10-pinion.conf":             "crio.conf",
			"/etc/containers/registries.conf.d/10-pinion.conf": "crio-registries.conf",
		},
		NeedsPackages: true, NeedsHostRun: true, CachesCNIConfig: true,
	}
}

func (d Driver) Configure(h *host.Host, s settings.Host) error {
	files := d.Traits().Files
	if !h.Exists(policyFile) { // An operator's own signature policy stays.
		files[policyFile] = "crio-policy.json"
	}
	return rendered.Write(h, templates, files, map[string]any{"Tuned": s.Tuned(names.CRIO),
		"Pause": s.Catalog().Image(catalog.Pause), "Insecure": ordered.Unique(s.InsecureRegistries(), s.CRIOInsecureRegistries)})
}

func (Driver) Locate(flags map[string]string, _ string) inspect.Location {
	return inspect.Location{
		Config:    cmp.Or(flags["config"], flags["c"], "/etc/crio/crio.conf"),
		ConfigDir: cmp.Or(flags["config-dir"], flags["d"], "/etc/crio/crio.conf.d"),
	}
}

func (d Driver) Directories(h *host.Host, _ string) driver.Directories {
	var config struct {
		Crio struct {
			Network struct {
				NetworkDir string   `toml:"network_dir"`
				PluginDirs []string `toml:"plugin_dirs"`
			}
			Runtime struct {
				NamespacesDir string `toml:"namespaces_dir"`
			}
		}
	}
	for _, file := range crioconfig.Files(h, d.Locate(driver.Flags(h, unit), "")) {
		_ = toml.Unmarshal([]byte(h.Text(file)), &config) // CRI-O would not be running on a file that does not parse.
	}
	dirs := driver.Directories{CNIConfDir: config.Crio.Network.NetworkDir, CNIBinDirs: config.Crio.Network.PluginDirs}
	if dir := config.Crio.Runtime.NamespacesDir; dir != "" && filepath.Clean(dir) != "/var/run" {
		dirs.NetnsDir = filepath.Join(dir, "netns")
	}
	return dirs
}
