package kubelet

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"time"

	"gopkg.in/yaml.v3"

	"pinion/pkg/host"
	"pinion/pkg/keyedit"
	"pinion/pkg/names"
	"pinion/pkg/settings"
	"pinion/pkg/sources"
	"pinion/pkg/wait"
	"pinion/templates"
)

const (
	owner     = "kubelet"
	dropInDir = "/etc/kubernetes/kubelet.conf.d"
	ownDropIn = dropInDir + "/10-pinion.conf"
	unitFile  = names.UnitDir + "/" + Unit
	// restartOwed is stored before kubelet's config changes and dropped after the restart.
	restartOwed = "kubelet-restart"
)

// Configure writes the unit and config of a kubelet that Pinion installs. A change of CPU manager policy moves
// running containers, so without mayDisrupt it is left undone and returned as pending.
func Configure(h *host.Host, s settings.Host, node Node, mayDisrupt bool) (pending []string, err error) {
	h = h.As(owner)
	flags, config := Flags(s, node), Config(s, node)
	if !mayDisrupt {
		if old, next := cpuPolicy(Find(h).Flags, readConfig(h, ownDropIn)), cpuPolicy(ParseFlags(flags), config); old != next {
			return []string{fmt.Sprintf("CPU manager policy %s to %s", old, next)}, nil
		}
	}
	unit, err := templates.Render("kubelet/kubelet.service", flags)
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
	for registry, auth := range sources.Logins(s) {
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

func writeDropIn(h *host.Host, path string, values map[string]any) (bool, error) {
	document := map[string]any{"apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration"}
	maps.Copy(document, values)
	// Through JSON, a large number from the inventory stays an integer instead of becoming 1e+06.
	raw, err := json.Marshal(document)
	if err != nil {
		return false, err
	}
	if err := yaml.Unmarshal(raw, &document); err != nil {
		return false, err
	}
	text, err := yaml.Marshal(document)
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
		return writeDropIn(h, filepath.Join(live.ConfigDir, "50-pinion-"+name+".conf"), values)
	})
}

// restartAfter notes that a restart is owed before it makes an edit, so that an interrupted run cannot lose it.
func restartAfter(h *host.Host, edit func(*host.Host) (bool, error)) (bool, error) {
	if changes, err := edit(h.DryRun()); err != nil {
		return false, err
	} else if changes {
		if err := OweRestart(h); err != nil {
			return false, err
		}
	}
	return edit(h)
}

// OweRestart makes the next Settle restart kubelet.
func OweRestart(h *host.Host) error { return h.SaveState(restartOwed, true) }

// Started records that kubelet runs with its present config, as it does once kubeadm has started it.
func Started(h *host.Host) error { return h.DropState(restartOwed) }

// Stop stops kubelet until the next Settle. Running containers carry on.
func Stop(h *host.Host) error { return h.StopService(Unit) }

// Settle leaves a joined node's kubelet running and healthy on its present config.
func Settle(h *host.Host) error {
	if !h.Exists(names.KubeletKubeconfig) || h.Exec == nil {
		return nil
	}
	owed, err := h.LoadState(restartOwed, new(bool))
	if err != nil || !owed && h.Unit(Unit).Active {
		return err
	}
	if h.Log.Check {
		h.Log.Note("restart %s", Unit)
		return nil
	}
	if _, err := h.Query("systemctl", "daemon-reload"); err != nil {
		return err
	}
	if err := Stop(h); err != nil {
		return err
	}
	live := Find(h)
	if err := dropForeignCheckpoint(h, live); err != nil {
		return err
	}
	if err := h.Run("systemctl", "start", Unit); err != nil {
		return h.WithJournal(err, Unit)
	}
	if err := wait.For(h.Ctx, "kubelet to be healthy", 2*time.Minute, func(ctx context.Context) error { return healthy(ctx, live) }); err != nil {
		return h.WithJournal(err, Unit)
	}
	return Started(h)
}

// dropForeignCheckpoint removes the CPU manager's state when another policy wrote it: kubelet would not start.
func dropForeignCheckpoint(h *host.Host, live Live) error {
	path := filepath.Join(live.RootDir(), "cpu_manager_state")
	var checkpoint struct{ PolicyName string }
	if json.Unmarshal([]byte(h.Text(path)), &checkpoint) != nil || checkpoint.PolicyName == cpuPolicy(live.Flags, live.Config) {
		return nil
	}
	_, err := h.Delete(path)
	return err
}

func healthy(ctx context.Context, live Live) error {
	port := "10248"
	if value, ok := live.Config["healthzPort"]; ok {
		port = fmt.Sprint(value)
	}
	if port = cmp.Or(live.Flags["healthz-port"], port); port == "0" {
		return nil // The operator has turned the endpoint off.
	}
	address, _ := live.Setting("healthz-bind-address", "healthzBindAddress")
	if slices.Contains([]string{"", "0.0.0.0", "::"}, address) {
		address = "127.0.0.1"
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+net.JoinHostPort(address, port)+"/healthz", nil)
	if err != nil {
		return err
	}
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return errors.New(response.Status)
	}
	return nil
}
