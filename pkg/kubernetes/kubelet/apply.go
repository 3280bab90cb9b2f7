package kubelet

import (
	"cmp"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"

	"gopkg.in/yaml.v3"

	"pinion/pkg/base/names"
	"pinion/pkg/base/render"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/host/keyedit"
)

//go:embed templates
var templates embed.FS

const (
	owner     = "kubelet"
	dropInDir = "/etc/kubernetes/kubelet.conf.d"
	ownDropIn = dropInDir + "/10-pinion.conf"
	unitFile  = names.UnitDir + "/" + Unit
	// restartOwed is on record from a change of kubelet's files until its restart.
	restartOwed = "kubelet-restart"
	// memoryChanged is on record from a change of the hugepages until then.
	memoryChanged = "kubelet-memory"
)

// Configure writes the unit and config of a kubelet that Pinion installs. A change of CPU manager policy moves
// running containers, so without mayDisrupt it is left undone and returned as pending.
func Configure(h *host.Host, s settings.Host, node Node, mayDisrupt bool) (pending []string, err error) {
	h = h.As(owner)
	flags, config := Flags(s, node), Config(s, node)
	live := Find(h)
	if err := cmp.Or(checkFields(h, s), checkOverrides(h, s, node)); err != nil {
		return nil, err
	}
	old, next := cpuPolicy(live.Flags, readConfig(h, ownDropIn)), cpuPolicy(ParseFlags(flags), config)
	if old != next && !mayDisrupt {
		return []string{fmt.Sprintf("CPU manager policy %s to %s", old, next)}, nil
	}
	if old != next && h.Exists(names.KubeletKubeconfig) && cpuPolicy(live.Flags, live.Config) != next {
		// After a power cut from here on, kubelet would refuse to start on the old policy's checkpoint.
		if err := errors.Join(OweRestart(h), Stop(h)); err != nil {
			return nil, err
		}
		if _, err := h.Delete(checkpointPath(live)); err != nil {
			return nil, err
		}
	}
	// The unit may have been edited and put back, with a restart only in between.
	if live.Running && len(lacking(live.Flags, flags)) > 0 && foreignCommand(h) == "" {
		if err := OweRestart(h); err != nil {
			return nil, err
		}
	}
	unit, err := render.Template(templates, "kubelet.service", map[string]any{"Flags": flags, "EngineUnits": node.EngineUnits, "Allowed": allowedAddresses(s, node)})
	if err != nil {
		return nil, err
	}
	if _, err := restartAfter(h, func(h *host.Host) (bool, error) {
		newUnit, unitErr := h.WriteFile(unitFile, unit, 0o644)
		newConfig, configErr := writeDropIn(h, ownDropIn, config)
		return newUnit || newConfig, errors.Join(unitErr, configErr)
	}); err != nil {
		return nil, err
	}
	if err := h.Mkdir("/etc/kubernetes/manifests", 0o755); err != nil {
		return nil, err
	}
	if err := writeLogins(h, s); err != nil {
		return nil, err
	}
	return nil, h.EnableService(Unit)
}

// writeLogins gives kubelet the registry logins, which it passes to any engine with each pull.
func writeLogins(h *host.Host, s settings.Host) error {
	const path = "/var/lib/kubelet/config.json"
	auths := map[string]any{}
	for registry, auth := range s.Logins() {
		auths[registry] = map[string]string{"auth": auth}
	}
	if len(auths) == 0 {
		_, err := h.Restore(path)
		return err
	}
	data, err := json.Marshal(map[string]any{"auths": auths})
	if err == nil {
		_, err = h.WriteSecret(path, data)
	}
	return err
}

func dropIn(values map[string]any) ([]byte, error) {
	document := map[string]any{"apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration"}
	maps.Copy(document, values)
	// Through JSON, a large number from the inventory stays an integer instead of becoming 1e+06.
	raw, err := json.Marshal(document)
	if err := cmp.Or(err, yaml.Unmarshal(raw, &document)); err != nil {
		return nil, err
	}
	return yaml.Marshal(document)
}

func writeDropIn(h *host.Host, path string, values map[string]any) (bool, error) {
	text, err := dropIn(values)
	if err != nil {
		return false, err
	}
	return h.WriteFile(path, append([]byte("# Written by Pinion.\n"), text...), 0o644)
}

// Overlay lays values over kubelet's live config under a name, and reports whether that was a change; nil takes
// them back. It uses a drop-in where kubelet reads them, and otherwise edits the config file. Settle restarts.
func Overlay(h *host.Host, name string, values map[string]any) (bool, error) {
	h = h.As(owner + "-" + name)
	live := Live{ConfigDir: dropInDir}
	if !h.Exists(ownDropIn) {
		if len(values) == 0 && !h.Exists(names.KubeletKubeconfig) {
			return h.Undo()
		}
		live = Find(h)
	}
	return restartAfter(h, func(h *host.Host) (bool, error) {
		switch {
		case live.ConfigDir == "":
			return keyedit.Set(h, owner+"-"+name, cmp.Or(live.ConfigFile, kubeadmConfig), values)
		case len(values) == 0:
			return h.Undo()
		}
		return writeDropIn(h, overlayFile(live.ConfigDir, name), values)
	})
}

// Beneath returns kubelet's configuration as it would be without an overlay.
func Beneath(h *host.Host, name string) (Live, error) {
	dry := h.DryRun()
	_, err := Overlay(dry, name, nil)
	return Find(dry), err
}

func overlayFile(dir, name string) string { return filepath.Join(dir, "50-pinion-"+name+".conf") }
