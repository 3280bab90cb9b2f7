package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"path/filepath"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"pinion/pkg/base/names"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/kubelet"
)

func usualPaths(info Info) Info {
	info.CNIConfDir, info.CNIBinDirs = "/etc/cni/net.d", []string{"/opt/cni/bin"}
	if info.Name != names.Docker {
		info.NetnsDir = "/run/netns"
	}
	return info
}

// withPaths adds the CNI and namespace directories as the engine really has them.
// Whatever the engine does not tell keeps its usual value.
func withPaths(h *host.Host, info Info) Info {
	info = usualPaths(info)
	var confDir string
	var binDirs []string
	switch info.Name {
	case names.Containerd:
		confDir, binDirs = containerdPaths(h, &info)
	case names.CRIO:
		confDir, binDirs = crioPaths(h, &info)
	case names.Docker:
		confDir, binDirs = dockerPaths(h)
	}
	info.CNIConfDir = filepath.Clean(cmp.Or(confDir, info.CNIConfDir))
	if cmp.Or(binDirs...) != "" {
		info.CNIBinDirs = nil
		for _, dir := range binDirs {
			info.CNIBinDirs = append(info.CNIBinDirs, filepath.Clean(dir))
		}
	}
	return info
}

func containerdPaths(h *host.Host, info *Info) (confDir string, binDirs []string) {
	if !h.Live() {
		return "", nil
	}
	client, err := Dial(info.Endpoint)
	if err != nil {
		return "", nil
	}
	defer client.Close()
	ctx, cancel := context.WithTimeout(h.Ctx, 10*time.Second)
	defer cancel()
	reply, _ := client.Status(ctx, &cri.StatusRequest{Verbose: true})
	var config struct {
		CNI struct {
			ConfDir, BinDir string
			BinDirs         []string
		}
		NetnsMountsUnderStateDir bool
		StateDir                 string
	}
	if json.Unmarshal([]byte(reply.GetInfo()["config"]), &config) != nil {
		return "", nil
	}
	if config.NetnsMountsUnderStateDir {
		info.NetnsDir = filepath.Join(config.StateDir, "netns")
	}
	if config.CNI.BinDir != "" {
		return config.CNI.ConfDir, []string{config.CNI.BinDir}
	}
	return config.CNI.ConfDir, config.CNI.BinDirs
}

func crioPaths(h *host.Host, info *Info) (confDir string, binDirs []string) {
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
	for _, file := range append([]string{"/etc/crio/crio.conf"}, h.List("/etc/crio/crio.conf.d", "*")...) {
		_ = toml.Unmarshal([]byte(h.Text(file)), &config) // CRI-O would not be running on a file that does not parse.
	}
	if dir := config.Crio.Runtime.NamespacesDir; dir != "" && filepath.Clean(dir) != "/var/run" {
		info.NetnsDir = filepath.Join(dir, "netns")
	}
	return config.Crio.Network.NetworkDir, config.Crio.Network.PluginDirs
}

func dockerPaths(h *host.Host) (confDir string, binDirs []string) {
	for _, unit := range []string{"cri-dockerd.service", "cri-docker.service"} {
		if state := h.Unit(unit); state.Active {
			flags := kubelet.ParseFlags(strings.Split(h.Text("/proc/"+state.MainPID+"/cmdline"), "\x00"))
			return flags["cni-conf-dir"], strings.Split(flags["cni-bin-dir"], ",")
		}
	}
	return "", nil
}
