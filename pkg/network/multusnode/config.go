package multusnode

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"pinion/pkg/base/cniconf"
	"pinion/pkg/base/decode"
	"pinion/pkg/base/names"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/engine"
)

// config is all that Sync needs, so that it works with no playbook.
type config struct {
	Format  int            `json:"format"`
	Engine  string         `json:"engine"`
	ConfDir string         `json:"conf_dir"`
	Paths   Paths          `json:"paths"`
	Options cniconf.Config `json:"options"`
	// Default is the default network, where multus_conf_file holds one.
	Default cniconf.Config `json:"default,omitempty"`
	// Choice says which of the directory's configs it is otherwise.
	Choice cniconf.Choice `json:"choice,omitzero"`
}

// state is what the host remembers between calls.
type state struct {
	// Mode is that of the last pod. It is empty on a joined node until the first pod is ready,
	// because until then the live config would fail pods that start today.
	Mode string `json:"mode,omitempty"`
	// Handover is true while another Multus may still delete the live config.
	Handover bool `json:"handover,omitempty"`
	// Replaced is the other Multus's config.
	Replaced *savedFile `json:"replaced,omitempty"`
	// KeptStray is a package's sample bridge that serves as this node's default network.
	KeptStray string `json:"kept_stray,omitempty"`
}

type savedFile struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

func (f savedFile) file() cniconf.File { return cniconf.NewFile(f.Name, []byte(f.Text)) }

func loadState(h *host.Host) (st state, err error) {
	_, err = h.LoadState(stateName, &st)
	return st, err
}

// loadConfig returns nil where Pinion keeps no live config.
func loadConfig(h *host.Host) (*config, error) {
	data, err := h.ReadOptional(configFile)
	if data == nil || err != nil {
		return nil, err
	}
	var c config
	if err := decode.JSON(data, &c); err != nil {
		return nil, fmt.Errorf("%s is damaged, and cluster.yml rewrites it: %w", configFile, err)
	}
	if c.Format != configFormat || len(c.Paths.BinDirs) == 0 {
		return nil, fmt.Errorf("%s is not of format %d: run cluster.yml from the release that wrote it, or a later one", configFile, configFormat)
	}
	return &c, nil
}

func confDirOf(e engine.Info) string { return path.Clean(cmp.Or(e.CNIConfDir, "/etc/cni/net.d")) }

// pathsOf puts first the directory that gets Multus, and leaves out those that do not exist.
func pathsOf(h *host.Host, s settings.Host, e engine.Info) Paths {
	var dirs []string
	for _, dir := range e.CNIBinDirs {
		dirs = append(dirs, path.Clean(dir))
	}
	first := DefaultBinDir
	if s.MultusCNIBinDirHost != "" {
		first = path.Clean(s.MultusCNIBinDirHost)
	} else if len(dirs) > 0 && !slices.Contains(dirs, first) {
		first = dirs[0]
	}
	others := slices.DeleteFunc(dirs, func(dir string) bool { return dir == first || !h.Exists(dir) })
	netns := DefaultNetnsDir
	if !engine.Named(e.Name).Traits().NetnsByPID {
		netns = UnderRun(cmp.Or(e.NetnsDir, netns))
	}
	return Paths{BinDirs: append([]string{first}, others...), NetnsDir: netns}
}

// UnderRun spells a path without the /var/run link, which resolves wrongly in a container and which tmpfiles.d warns of.
func UnderRun(dir string) string {
	if dir = path.Clean(dir); dir == "/var/run" || strings.HasPrefix(dir, "/var/run/") {
		return strings.TrimPrefix(dir, "/var")
	}
	return dir
}

func newConfig(h *host.Host, s settings.Host, e engine.Info, survey Survey) (config, error) {
	c := config{Format: configFormat, Engine: e.Name, ConfDir: confDirOf(e), Paths: pathsOf(h, s, e), Choice: choiceOf(s, survey.Built)}
	c.Options = cniconf.Config{"logLevel": s.MultusLogLevel}
	if s.MultusConfFile != "auto" {
		if err := c.addUsersFile(h, s.MultusConfFile); err != nil {
			return c, err
		}
	}
	// Both modes get all three keys, so that either binary can act on a config that an engine has cached.
	c.Options["kubeconfig"], c.Options["daemonSocketDir"], c.Options["binDir"] = Kubeconfig, SocketDir, c.Paths.BinDirs[0]
	if survey.Isolated {
		c.Options["namespaceIsolation"], c.Options["globalNamespaces"] = true, openNamespaces(s)
	}
	return c, nil
}

// openNamespaces lists those that hold a shared network. Within them, the cluster's admission policy tells the networks apart.
func openNamespaces(s settings.Host) string {
	open := slices.Clone(s.MultusGlobalNamespaces)
	for _, n := range s.MultusNetworks {
		if n.IsShared() {
			open = append(open, n.InNamespace())
		}
	}
	slices.Sort(open)
	// Multus takes an empty list for the namespace default.
	return cmp.Or(strings.Join(slices.Compact(open), ","), "(none)")
}

func (c *config) addUsersFile(h *host.Host, file string) error {
	if !h.Exists(file) && strings.HasPrefix(file, "/host/") {
		file = strings.TrimPrefix(file, "/host") // Kubespray's value is a path in the pod.
	}
	if path.Dir(file) == c.ConfDir && path.Base(file) <= cniconf.StandbyList && cniconf.IsConfigName(file) {
		return fmt.Errorf("%s would take the place of the live config", file)
	}
	data, err := h.ReadFile(file)
	if err != nil {
		return err
	}
	own, err := cniconf.ParseObject(data)
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	if own == nil {
		return fmt.Errorf("%s holds no JSON object", file)
	}
	if plugin := own.Multus(); plugin != nil {
		own = plugin
	}
	own["type"] = cniconf.ThinPlugin
	if bad := own.BadKeys(); len(bad) > 0 && bad[0].Meant != "" {
		return fmt.Errorf("%s has the key %s, which Multus ignores: write %s", file, bad[0].Key, bad[0].Meant)
	} else if len(bad) > 0 {
		return fmt.Errorf("%s has a value of %s that Multus cannot read: write %s", file, bad[0].Key, bad[0].Takes)
	}
	delegates := own.Objects("delegates")
	if len(delegates) > 1 || own["clusterNetwork"] != nil || own["defaultNetworks"] != nil {
		return fmt.Errorf("%s uses clusterNetwork, defaultNetworks or several delegates, and Pinion embeds one default network", file)
	}
	if len(delegates) == 1 {
		if c.Default = delegates[0]; c.Default.Multus() != nil {
			return fmt.Errorf("%s delegates to Multus, which would call itself", file)
		}
	}
	for _, key := range []string{"cniVersion", "cniVersions", "name", "type", "delegates", "capabilities"} {
		delete(own, key)
	}
	maps.Copy(c.Options, own)
	return nil
}

func readDirectory(h *host.Host, confDir string) (dir cniconf.Directory, err error) {
	for _, file := range h.List(confDir, "*") {
		if !cniconf.IsConfigName(file) {
			continue
		}
		data, err := h.ReadFile(file)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		dir = append(dir, cniconf.NewFile(path.Base(file), data))
	}
	return dir, nil
}

func isOurs(f cniconf.File) bool { return f.Config.Multus().Text("kubeconfig") == Kubeconfig }

// otherMultus returns another Multus's config, if that is what the engine loads.
func otherMultus(dir cniconf.Directory) (cniconf.File, bool) {
	f, ok := dir.InUse()
	return f, ok && f.Config.Multus() != nil && !isOurs(f) && !f.IsStandby()
}

func joined(h *host.Host) bool { return h.Exists(names.KubeletKubeconfig) }

func hasPlugin(h *host.Host, paths Paths, plugin string) bool {
	return slices.ContainsFunc(paths.BinDirs, func(dir string) bool { return h.Exists(path.Join(dir, plugin)) })
}
