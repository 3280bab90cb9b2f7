package setup

import (
	"encoding/json"
	"slices"
	"strings"

	"pinion/pkg/host"
	"pinion/pkg/keyedit"
	"pinion/pkg/names"
	"pinion/pkg/settings"
	"pinion/pkg/sources"
)

const (
	dockerConfig = "/etc/docker/daemon.json"
	// dockerKeys holds the keys that Pinion set. It stands in for daemon.json, which others edit too,
	// in deciding whether a reload is owed.
	dockerKeys = "docker-keys"
)

func configureDocker(h *host.Host, s settings.Host) error {
	var have struct {
		ExecOpts []string `json:"exec-opts"`
		Insecure []string `json:"insecure-registries"`
	}
	_ = json.Unmarshal([]byte(h.Text(dockerConfig)), &have) // keyedit reports a file that does not parse.
	var set struct {
		Insecure []string `json:"added_insecure"`
	}
	if _, err := h.LoadState(dockerKeys, &set); err != nil {
		return err
	}
	// The operator's own items of both lists stay.
	theirs := slices.DeleteFunc(have.Insecure, func(r string) bool { return slices.Contains(set.Insecure, r) })
	ours := slices.DeleteFunc(unique(sources.Insecure(s), s.DockerInsecureRegistries), func(r string) bool { return slices.Contains(theirs, r) })
	options := slices.DeleteFunc(have.ExecOpts, func(o string) bool { return strings.HasPrefix(o, "native.cgroupdriver=") })

	values := map[string]any{"exec-opts": append(options, "native.cgroupdriver=systemd"), "live-restore": true}
	if len(ours) > 0 {
		values["insecure-registries"] = unique(theirs, ours)
	}
	if len(s.DockerRegistryMirrors) > 0 {
		values["registry-mirrors"] = s.DockerRegistryMirrors
	}
	if err := h.SaveState(dockerKeys, map[string]any{"added_insecure": ours, "mirrors": s.DockerRegistryMirrors}); err != nil {
		return err
	}
	_, err := keyedit.Set(h, Owner(names.Docker), dockerConfig, values)
	return err
}

func startDocker(h *host.Host, mayDisrupt bool) (pending []string, err error) {
	// The reload comes first: it turns live-restore on, so containers survive a restart below.
	daemon := host.Service{Unit: "docker.service", Inputs: []string{names.StateDir + "/" + dockerKeys + ".json"}, Reload: true}
	if err := h.EnsureService(daemon); err != nil {
		return nil, err
	}
	driver, err := h.Query("docker", "info", "--format", "{{.CgroupDriver}}")
	if err != nil && h.Log.Check {
		return nil, nil
	} else if err != nil {
		return nil, h.WithJournal(err, daemon.Unit)
	}
	environment := host.Service{Unit: "docker-environment", Inputs: []string{proxyFile}}
	stale, err := h.Stale(environment)
	if err != nil {
		return nil, err
	}
	usesProxy := h.Exists(proxyFile) || strings.Contains(h.Text("/proc/"+h.Unit(daemon.Unit).MainPID+"/environ"), "_PROXY=")
	if strings.TrimSpace(driver) != "systemd" || stale && usesProxy {
		if !mayDisrupt {
			return []string{"Docker restart for new settings"}, nil
		}
		if err := h.Run("systemctl", "restart", daemon.Unit); err != nil {
			return nil, h.WithJournal(err, daemon.Unit)
		}
	}
	return nil, h.MarkFresh(environment)
}
