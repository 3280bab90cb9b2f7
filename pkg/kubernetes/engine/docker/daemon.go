package docker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"strings"
	"time"

	"pinion/pkg/base/names"
	"pinion/pkg/base/ordered"
	"pinion/pkg/base/wait"
	"pinion/pkg/config/catalog"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/host/keyedit"
	"pinion/pkg/host/rendered"
	"pinion/pkg/kubernetes/engine/driver"
)

// keysState holds the keys that Pinion set. It stands in for daemon.json, which others edit too,
// in deciding whether a reload is owed.
const keysState = "docker-keys"

// loggingState holds the keys of docker_log_opts, once that has been set. No reload takes those up.
const (
	loggingState = "docker-logging"
	loggingFile  = names.StateDir + "/" + loggingState + ".json"
)

type keys struct {
	Insecure []string `json:"added_insecure"`
	Mirrors  []string `json:"mirrors"`
}

// keepTheirItems makes the items that the operator has added to Pinion's lists outlast Pinion's own.
func (d Driver) keepTheirItems(h *host.Host) (set keys, err error) {
	if _, err := h.LoadState(keysState, &set); err != nil {
		return set, err
	}
	ours := map[string][]string{"insecure-registries": set.Insecure, "exec-opts": {"native.cgroupdriver=systemd"}}
	return set, keyedit.KeepOthers(h, d.Traits().Owner(), ours)
}

func (d Driver) Unconfigure(h *host.Host) error {
	_, err := d.keepTheirItems(h)
	if err == nil {
		_, err = keyedit.Set(h, d.Traits().Owner(), configFile, nil)
	}
	return err
}

func (d Driver) Configure(h *host.Host, s settings.Host) error {
	if err := rendered.Write(h, templates, d.Traits().Files, map[string]any{"Pause": s.Catalog().Image(catalog.Pause)}); err != nil {
		return err
	}
	set, err := d.keepTheirItems(h)
	if err != nil {
		return err
	}
	var have struct {
		ExecOpts []string `json:"exec-opts"`
		Insecure []string `json:"insecure-registries"`
	}
	_ = json.Unmarshal([]byte(h.Text(configFile)), &have) // keyedit reports a file that does not parse.
	// The operator's own items of both lists stay.
	theirs := slices.DeleteFunc(have.Insecure, func(r string) bool { return slices.Contains(set.Insecure, r) })
	ours := slices.DeleteFunc(ordered.Unique(s.InsecureRegistries(), s.DockerInsecureRegistries), func(r string) bool { return slices.Contains(theirs, r) })
	options := slices.DeleteFunc(have.ExecOpts, func(o string) bool { return strings.HasPrefix(o, "native.cgroupdriver=") })

	values := map[string]any{"exec-opts": append(options, "native.cgroupdriver=systemd"), "live-restore": true}
	if len(ours) > 0 {
		values["insecure-registries"] = ordered.Unique(theirs, ours)
	}
	if len(s.DockerRegistryMirrors) > 0 {
		values["registry-mirrors"] = s.DockerRegistryMirrors
	}
	logging, _ := s.DockerLogging() // The plan has refused what does not parse.
	if maps.Copy(values, logging); len(logging) > 0 || h.Exists(loggingFile) {
		if err := h.SaveState(loggingState, logging); err != nil {
			return err
		}
	}
	if err := h.SaveState(keysState, keys{ours, s.DockerRegistryMirrors}); err != nil {
		return err
	}
	_, err = keyedit.Set(h, d.Traits().Owner(), configFile, values)
	return err
}

// awaitReload waits until Docker shows the registries of its file. It answers a reload with success also when it
// refuses the file, and would then fail at its next start.
func awaitReload(h *host.Host) error {
	if h.Log.Check || !h.Live() || followsItsFile(h) == nil {
		return nil
	}
	if err := h.Run("systemctl", "reload", daemonUnit); err != nil {
		return h.WithJournal(err, daemonUnit)
	}
	return h.WithJournal(wait.For(h.Ctx, "Docker to take up "+configFile, 20*time.Second, func(context.Context) error { return followsItsFile(h) }), daemonUnit)
}

func followsItsFile(h *host.Host) error {
	var set keys
	if _, err := h.LoadState(keysState, &set); err != nil {
		return err
	}
	text, err := h.Query("docker", "info", "--format", "{{json .RegistryConfig}}")
	if err != nil {
		return err
	}
	var live struct {
		Mirrors, InsecureRegistryCIDRs []string
		IndexConfigs                   map[string]struct{ Secure bool }
	}
	if err := json.Unmarshal([]byte(text), &live); err != nil {
		return fmt.Errorf("reading docker info: %w", err)
	}
	for _, mirror := range set.Mirrors {
		if !slices.Contains(live.Mirrors, strings.TrimSuffix(mirror, "/")+"/") {
			return fmt.Errorf("it runs without the mirror %s of docker_registry_mirrors", mirror)
		}
	}
	for _, registry := range set.Insecure {
		name := strings.TrimPrefix(strings.TrimPrefix(registry, "http://"), "https://")
		if _, network, err := net.ParseCIDR(name); err == nil && slices.Contains(live.InsecureRegistryCIDRs, network.String()) {
			continue
		}
		if index, listed := live.IndexConfigs[name]; !listed || index.Secure && name != "docker.io" { // Docker Hub is always secure.
			return fmt.Errorf("it runs without the insecure registry %s", registry)
		}
	}
	return nil
}

func (Driver) StartDaemon(h *host.Host, mayDisrupt bool) (pending []string, err error) {
	// The reload comes first: it turns live-restore on, so containers survive a restart below.
	daemon := host.Service{Unit: daemonUnit, Inputs: []string{names.StateDir + "/" + keysState + ".json"}, Reload: true}
	if err := h.EnsureService(daemon); err != nil {
		return nil, err
	}
	if err := awaitReload(h); err != nil {
		return nil, err
	}
	cgroups, err := h.Query("docker", "info", "--format", "{{.CgroupDriver}}")
	if err != nil && h.Log.Check {
		return nil, nil
	} else if err != nil {
		return nil, h.WithJournal(err, daemon.Unit)
	}
	environment := host.Service{Unit: "docker-environment", Inputs: []string{driver.ProxyFile}}
	stale, err := h.Stale(environment)
	if err != nil {
		return nil, err
	}
	logging := host.Service{Unit: loggingState, Inputs: []string{loggingFile}}
	logsOtherwise, err := h.Stale(logging)
	if err != nil {
		return nil, err
	}
	usesProxy := h.Exists(driver.ProxyFile) || strings.Contains(h.Text("/proc/"+h.Unit(daemon.Unit).MainPID+"/environ"), "_PROXY=")
	if strings.TrimSpace(cgroups) != "systemd" || stale && usesProxy || logsOtherwise && h.Exists(loggingFile) {
		if !mayDisrupt {
			return []string{"Docker restart for new settings"}, nil
		}
		if err := h.Run("systemctl", "restart", daemon.Unit); err != nil {
			return nil, h.WithJournal(err, daemon.Unit)
		}
	}
	return nil, errors.Join(h.MarkFresh(environment), h.MarkFresh(logging))
}
