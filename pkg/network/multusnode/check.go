package multusnode

import (
	"errors"
	"path"
	"slices"
	"strings"

	"pinion/pkg/base/cniconf"
	"pinion/pkg/base/names"
	"pinion/pkg/base/problem"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/engine"
	"pinion/pkg/kubernetes/feature"
)

// Check returns what would keep Multus from working on this host, and logs warnings. It changes nothing.
func (Feature) Check(p feature.Pass) (problems problem.List) {
	h, s, e := p.Host, *p.Settings, p.Engine
	dir, err := readDirectory(h, confDirOf(e))
	if err != nil {
		problems.Add("", "make it readable", "the CNI config directory: %v", err)
	}
	if !s.KubeNetworkPluginMultus {
		if adopted(h) {
			return nil
		}
		return append(problems, checkDefaultNetwork(h, s, confDirOf(e), dir)...)
	}
	c, err := newConfig(h, s, e, Survey{})
	if err != nil {
		problems.Add("multus_conf_file", "correct the file, or use auto", "%v", err)
	}
	problems = append(problems, checkDirectories(s, e)...)
	if s.MultusMode == Thick || engine.Named(e.Name).Traits().NeedsHostRun {
		problems = append(problems, checkPropagation(h)...)
	}
	problems = append(problems, checkConfigs(h, c, dir)...)
	if c.Default == nil {
		problems = append(problems, checkDefaultNetwork(h, s, c.ConfDir, dir)...)
	}
	if global := c.Options.Text("globalNamespaces"); global != "" && asksForIsolation(s) && len(s.MultusGlobalNamespaces) == 0 {
		problems.Add("multus_global_namespaces", "list them there", "is unset, but multus_conf_file opens the networks of %s to every pod", global)
	}
	if other, found := otherMultus(dir); found && joined(h) {
		problems = append(problems, checkTakeover(s, c, dir, other)...)
	}
	return append(problems, checkNetworks(h, s, c.Paths)...)
}

func asksForIsolation(s settings.Host) bool {
	return s.MultusNamespaceIsolation != nil && *s.MultusNamespaceIsolation
}

func checkDirectories(s settings.Host, e engine.Info) (problems problem.List) {
	const fix = "remove the variable, and Pinion uses the engine's own"
	if given := s.MultusCNIConfDirHost; given != "" && path.Clean(given) != confDirOf(e) {
		problems.Add("multus_cni_conf_dir_host", fix, "is %s, but the engine reads %s, so pods would bypass Multus", given, confDirOf(e))
	}
	binDirs := e.CNIBinDirs
	if len(binDirs) == 0 {
		binDirs = []string{DefaultBinDir}
	}
	given := s.MultusCNIBinDirHost
	if given != "" && !slices.ContainsFunc(binDirs, func(dir string) bool { return path.Clean(dir) == path.Clean(given) }) {
		problems.Add("multus_cni_bin_dir_host", fix, "is %s, but the engine looks for plugins in %s", given, strings.Join(binDirs, ", "))
	}
	return problems
}

// checkPropagation reads the mounts of the namespace that the engine runs in.
func checkPropagation(h *host.Host) (problems problem.List) {
	private := map[string]bool{}
	for line := range strings.Lines(h.Text("/proc/1/mountinfo")) {
		mount, _, _ := strings.Cut(line, " - ")
		if fields := strings.Fields(mount); len(fields) >= 6 {
			private[fields[4]] = !slices.ContainsFunc(fields[6:], func(tag string) bool {
				return strings.HasPrefix(tag, "shared:") || strings.HasPrefix(tag, "master:")
			})
		}
	}
	for _, point := range []string{"/", "/run"} {
		if private[point] {
			problems.Add("", "run `mount --make-rshared /`, now and at every boot",
				"%s is not a shared mount, so the Multus pod could not follow the host's mounts", point)
			break
		}
	}
	return problems
}

func checkConfigs(h *host.Host, c config, dir cniconf.Directory) (problems problem.List) {
	kept := keptStray(h, dir)
	for i, f := range dir {
		file := path.Join(c.ConfDir, f.Name)
		switch {
		case f.IsStray() && f.Name == kept:
			h.Log.Warn("%s is a package's sample bridge, and this node's only network. It gives every node the same addresses.", file)
		case f.IsStray():
			h.Log.Warn("%s is a package's sample bridge, which can win over the default network. Pinion moves it to %s/displaced, and reset.yml puts it back.", file, names.StateDir)
		case f.Config.Nested():
			h.Log.Warn("%s is a nested Multus config: it delegates to Multus again. Pinion does not use it.", file)
		case f.Config.Multus() != nil && i > 0 && !f.IsLive() && !f.IsStandby():
			h.Log.Warn("%s is a leftover Multus config, which would nest if taken for the default network. Pinion does not use it.", file)
		}
	}
	for _, f := range dir.AheadOfLive() {
		problems.Add("", "give it a name that sorts later, such as 10-"+strings.TrimLeft(f.Name, "0-"),
			"%s sorts before %s, so the engine would bypass Multus", path.Join(c.ConfDir, f.Name), cniconf.LiveConf)
	}
	if renamed := h.List(c.ConfDir, "*multus*.cilium_bak"); len(renamed) > 0 {
		h.Log.Warn("%s shows that Cilium has renamed Multus's config before. Its cni-exclusive must be false.", renamed[0])
	}
	return problems
}

// checkTakeover refuses to replace a config that does more than Pinion's would.
func checkTakeover(s settings.Host, c config, dir cniconf.Directory, other cniconf.File) (problems problem.List) {
	file, old := path.Join(c.ConfDir, other.Name), other.Config.Multus()
	if old["namespaceIsolation"] == true && c.Options["namespaceIsolation"] != true && !asksForIsolation(s) {
		problems.Add("multus_namespace_isolation", "set it to true; it can be turned off after the takeover",
			"is not true, but %s isolates namespaces", file)
	}
	if global := old.Text("globalNamespaces"); global != "" && old["namespaceIsolation"] == true && c.Options.Text("globalNamespaces") == "" && len(s.MultusGlobalNamespaces) == 0 {
		problems.Add("multus_global_namespaces", "list them there", "is unset, but %s opens the networks of %s to every pod", file, global)
	}
	if len(old.Objects("delegates")) > 1 || len(old.Objects("defaultNetworks")) > 0 {
		problems.Add("kube_network_plugin_multus", "move those networks to the pods' annotations, or set it to false to keep this Multus",
			"%s gives every pod several networks, which a takeover would drop", file)
	}
	network, err := c.defaultNetwork(dir, state{})
	switch {
	case errors.Is(err, cniconf.ErrNoDefault):
		problems.Add("multus_conf_file", "copy that file out of the directory and name the copy here, if it embeds the default network",
			"is auto, but %s holds no default network's config for %s to be rebuilt from", c.ConfDir, other.Name)
	case err == nil && !other.Config.Nested() && len(old.Objects("delegates")) == 1:
		if name := old.Objects("delegates")[0].Text("name"); name != network.Config.Text("name") {
			problems.Add("", "remove the config that is not in use, or name the other in "+defaultFileVariable,
				"%s delegates to the network %q, but the first default network in the directory is %q, in %s", file, name, network.Config.Text("name"), network.Name)
		}
	}
	return problems
}
