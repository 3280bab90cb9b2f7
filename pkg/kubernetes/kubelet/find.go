// Package kubelet finds how a host's kubelet is really configured, and configures it.
package kubelet

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"pinion/pkg/base/tree"
	"pinion/pkg/host"
)

// Unit is kubelet's systemd unit.
const Unit = "kubelet.service"

// The files that kubeadm writes.
const (
	kubeadmConfig   = "/var/lib/kubelet/config.yaml"
	kubeadmFlags    = "/var/lib/kubelet/kubeadm-flags.env"
	kubeadmInstance = "/var/lib/kubelet/instance-config.yaml"
)

// Live is the configuration that kubelet runs with, or would start with.
type Live struct {
	Running bool
	// Flags are the command line's, without dashes. FlagsFrom says where they were read.
	Flags     map[string]string
	FlagsFrom string
	// ConfigFile and ConfigDir are what --config and --config-dir name.
	ConfigFile string
	ConfigDir  string
	// Config is the file with the drop-ins merged over it. ConfigFrom maps each top-level key to its file.
	Config     map[string]any
	ConfigFrom map[string]string
}

// Find reads the running kubelet's command line, or else its unit and environment files, and the config they name.
func Find(h *host.Host) Live {
	live := Live{Config: map[string]any{}, ConfigFrom: map[string]string{}}
	args := strings.Split(h.Text("/proc/"+cmp.Or(h.Unit(Unit).MainPID, "0")+"/cmdline"), "\x00")
	live.Running, live.FlagsFrom = len(args) > 1, "the running kubelet"
	if !live.Running {
		args, live.FlagsFrom = configuredArgs(h)
	}
	live.Flags = ParseFlags(args)
	live.ConfigFile, live.ConfigDir = live.Flags["config"], live.Flags["config-dir"]
	files := []string{live.ConfigFile}
	if live.ConfigFile == kubeadmConfig {
		files = []string{kubeadmInstance, kubeadmConfig} // kubeadm patches config.yaml with the first, so config.yaml wins.
	}
	if live.ConfigDir != "" {
		files = append(files, h.List(live.ConfigDir, "*.conf")...)
	}
	for _, file := range files {
		values := readConfig(h, file)
		maps.DeleteFunc(values, func(_ string, value any) bool { return value == "" })
		tree.Merge(live.Config, values)
		for key := range values {
			live.ConfigFrom[key] = file
		}
	}
	return live
}

// readConfig gives nil for a file that is missing or does not parse: kubelet cannot be running on it.
func readConfig(h *host.Host, file string) (values map[string]any) {
	if data, err := h.ReadFile(file); err != nil || yaml.Unmarshal(data, &values) != nil {
		return nil
	}
	return values
}

// Setting returns a text setting by its flag and its config key, and where it was found. The flag wins.
func (l Live) Setting(flag, key string) (value, from string) {
	if value := l.Flags[flag]; value != "" {
		return value, "--" + flag + " in " + l.FlagsFrom
	}
	if value, _ := l.Config[key].(string); value != "" {
		return value, key + " in " + l.ConfigFrom[key]
	}
	return "", ""
}

// ParseFlags reads --name=value and --name value. The last one wins.
func ParseFlags(args []string) map[string]string {
	flags := map[string]string{}
	for i, arg := range args {
		if !strings.HasPrefix(arg, "-") {
			continue
		}
		name, value, joined := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		if !joined {
			if value = "true"; i+1 < len(args) && args[i+1] != "" && !strings.HasPrefix(args[i+1], "-") {
				value = args[i+1]
			}
		}
		flags[name] = value
	}
	return flags
}

// configuredArgs works out the command line of a kubelet that is not running.
func configuredArgs(h *host.Host) (args []string, from string) {
	service := readService(h, Unit)
	if service.exec == "" {
		// With no unit to read, the environment files show which tool set the host up.
		service.exec, service.files = "$KUBELET_ARGS", []string{"/etc/kubernetes/kubelet.env"}
		if !h.Exists(service.files[0]) {
			service.exec = "--config=" + kubeadmConfig + " $KUBELET_KUBEADM_ARGS $KUBELET_EXTRA_ARGS"
			service.files = []string{kubeadmFlags, "/etc/default/kubelet", "/etc/sysconfig/kubelet"}
		}
	}
	sources := slices.DeleteFunc(service.files, func(file string) bool { return !h.Exists(file) })
	for _, file := range sources {
		maps.Copy(service.env, ParseEnvironment(h.Text(file)))
	}
	if len(sources) == 0 {
		sources = []string{Unit}
	}
	return words(os.Expand(service.exec, func(name string) string { return service.env[name] })), strings.Join(sources, " or ")
}

// RootDir is kubelet's data directory.
func (l Live) RootDir() string { return cmp.Or(l.Flags["root-dir"], filepath.Dir(kubeadmConfig)) }
