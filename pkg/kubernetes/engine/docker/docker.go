// Package docker is the driver of Docker, with cri-dockerd as its CRI.
package docker

import (
	"cmp"
	"embed"
	"strconv"
	"strings"
	"time"

	"pinion/pkg/base/names"
	"pinion/pkg/base/problem"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/host/distro"
	"pinion/pkg/kubernetes/engine/docker/dockerconfig"
	"pinion/pkg/kubernetes/engine/driver"
	"pinion/pkg/kubernetes/engine/inspect"
)

//go:embed templates
var templates embed.FS

const (
	daemonUnit  = "docker.service"
	adapterUnit = "cri-dockerd.service"
	configFile  = "/etc/docker/daemon.json"
)

// Driver uses the host's Docker, or the distribution's, and runs cri-dockerd under a unit of Pinion's.
type Driver struct {
	driver.Plain
	dockerconfig.Reader
}

func (Driver) Traits() driver.Traits {
	return driver.Traits{
		Name: names.Docker, Title: "Docker", CLI: "docker",
		Endpoint: "unix:///run/cri-dockerd.sock", Unit: adapterUnit, Daemon: daemonUnit, ReloadVerb: "reload",
		Files: map[string]string{
			names.UnitDir + "/" + adapterUnit:               adapterUnit,
			names.UnitDir + "/docker.service.d/pinion.conf": "docker-proxy.conf",
		},
		NeedsPackages: true, NetnsByPID: true, NoWebSockets: true, CNIPoll: 5 * time.Second,
	}
}

func (Driver) Check(h *host.Host, _ settings.Host, system distro.OS) (problems problem.List) {
	if major, _ := strconv.Atoi(system.Version); system.ID == "debian" && major > 0 && major < 13 && h.Which("dockerd") == "" {
		problems.Add("container_manager", "install Docker CE first, and Pinion will use it",
			"Debian %d's own Docker is too old for cri-dockerd", major)
	}
	return problems
}

func (Driver) Locate(flags map[string]string, _ string) inspect.Location {
	return inspect.Location{Config: cmp.Or(flags["config-file"], configFile)}
}

func (Driver) Directories(h *host.Host, _ string) driver.Directories {
	for _, unit := range []string{adapterUnit, "cri-docker.service"} {
		if h.Unit(unit).Active {
			flags := driver.Flags(h, unit)
			return driver.Directories{CNIConfDir: flags["cni-conf-dir"], CNIBinDirs: strings.Split(flags["cni-bin-dir"], ",")}
		}
	}
	return driver.Directories{}
}
