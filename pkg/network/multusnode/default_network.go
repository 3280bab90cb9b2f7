package multusnode

import (
	"errors"
	"maps"
	"path"

	"pinion/pkg/base/cniconf"
	"pinion/pkg/base/problem"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/network/defaultnet"
)

const defaultFileVariable = "multus_default_network_file"

// choiceOf says which config the inventory means. The default of kube_network_plugin says nothing of an adopted cluster.
func choiceOf(s settings.Host, built bool) cniconf.Choice {
	if s.MultusDefaultNetworkFile != "" || !built && !s.IsSet("kube_network_plugin") {
		return cniconf.Choice{File: s.MultusDefaultNetworkFile}
	}
	return cniconf.Choice{Plugin: defaultnet.Named(s.KubeNetworkPlugin).Plugin}
}

// defaultNetwork returns the config that Multus delegates to first.
func (c config) defaultNetwork(dir cniconf.Directory, st state) (cniconf.File, error) {
	if c.Default != nil {
		return cniconf.File{Name: "multus_conf_file", Config: c.Default}, nil
	}
	return dir.Default(c.Choice, st.KeptStray)
}

func adopted(h *host.Host) bool { return joined(h) && !h.Built() }

// checkDefaultNetwork refuses a directory in which another network than the inventory's would be the default.
func checkDefaultNetwork(h *host.Host, s settings.Host, confDir string, dir cniconf.Directory) (problems problem.List) {
	kept, choice := keptStray(h, dir), choiceOf(s, !adopted(h))
	first, firstErr := dir.Default(cniconf.Choice{}, kept)
	wanted, wantedErr := dir.Default(choice, kept)
	if !joined(h) && wantedErr != nil {
		wanted.Name = choice.File
		if choice.Plugin != "" {
			wanted.Name = defaultnet.Named(s.KubeNetworkPlugin).ConfigFile
		}
	}
	file, nameIt := path.Join(confDir, first.Name), "name the default network's file in "+defaultFileVariable
	switch {
	case choice.File != "" && adopted(h) && errors.Is(wantedErr, cniconf.ErrNoDefault):
		problems.Add(defaultFileVariable, "name the default network's config", "is %s, which is no network among %v in %s", choice.File, dir.Names(), confDir)
	case firstErr != nil:
	case !s.KubeNetworkPluginMultus && first.Name < wanted.Name:
		problems.Add("kube_network_plugin", "move it away, or give it a name that sorts later",
			"%s sorts before %s, so without Multus the engine would put pods on that network", file, wanted.Name)
	case choice.Plugin != "" && adopted(h):
		if inUse := networkInUse(dir, first); !inUse.Runs(choice.Plugin) {
			problems.Add("kube_network_plugin", "correct it, or "+nameIt, "is %s, but this node's pods are on the network %q", s.KubeNetworkPlugin, inUse.Text("name"))
		}
	case choice.File == "" && s.KubeNetworkPlugin == "custom_cni" && !joined(h):
		problems.Add("kube_network_plugin", "move it away, or "+nameIt, "is custom_cni, but %s is already there, and could be taken for its config", file)
	}
	return problems
}

// networkInUse is the one behind the engine's Multus, or else the first.
func networkInUse(dir cniconf.Directory, first cniconf.File) cniconf.Config {
	live, _ := dir.InUse()
	if delegates := live.Config.Multus().Objects("delegates"); len(delegates) > 0 && !live.Config.Nested() && !delegates[0].Runs("loopback") {
		return delegates[0]
	}
	return first.Config
}

// holdPods keeps the engine from taking another file for the default network while the real one is awaited.
func holdPods(h *host.Host, c config, dir cniconf.Directory, st state) error {
	if first, found := dir.InUse(); !found || first.IsLive() || first.Config.Multus() != nil {
		return nil
	}
	options := maps.Clone(c.Options)
	// Multus fails each pod while this is missing, and nothing makes it.
	options["readinessindicatorfile"] = Dir + "/the-default-network-has-no-config-yet"
	live, err := cniconf.Live{Plugin: pluginOf(st.Mode), Options: options, Default: cniconf.Awaiting}.Render()
	if err != nil {
		return err
	}
	return put(h, c.ConfDir, live)
}
