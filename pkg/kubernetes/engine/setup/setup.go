// Package setup configures and starts a container engine whose programs are in place.
package setup

import (
	"context"
	"embed"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"pinion/pkg/base/names"
	"pinion/pkg/base/render"
	"pinion/pkg/base/wait"
	"pinion/pkg/config/catalog"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/host/keyedit"
	"pinion/pkg/kubernetes/engine"
)

//go:embed templates
var templates embed.FS

const proxyFile = names.ConfigDir + "/proxy.env"

// Units are the systemd units that serve each engine's CRI.
var Units = map[string]string{names.Containerd: "containerd.service", names.CRIO: "crio.service", names.Docker: "cri-dockerd.service"}

// files maps each file that an engine needs to its template.
var files = map[string]map[string]string{
	names.Containerd: {
		names.UnitDir + "/containerd.service": "containerd.service",
		engine.ContainerdConfig:               "containerd.toml",
	},
	names.CRIO: {
		names.UnitDir + "/crio.service":                    "crio.service",
		"/etc/crio/crio.conf.d/10-pinion.conf":             "crio.conf",
		"/etc/containers/registries.conf.d/10-pinion.conf": "crio-registries.conf",
	},
	names.Docker: {
		names.UnitDir + "/cri-dockerd.service":          "cri-dockerd.service",
		names.UnitDir + "/docker.service.d/pinion.conf": "docker-proxy.conf",
	},
}

// Owner is the ledger owner of an engine's configuration.
func Owner(name string) string { return "engine-" + name }

// Configure writes an engine's configuration. It comes before the packages, so that Docker's first start has it.
// That of an engine which has run before stays on trial until Start.
func Configure(h *host.Host, s settings.Host, name string) error {
	if !h.HasRun(Units[name]) && (name != names.Docker || !h.Unit(dockerUnit).Active) {
		return configure(h, s, name)
	}
	if err := h.KeepStale(service(name)); err != nil {
		return err
	}
	_, err := h.Try(name, func(h *host.Host) (bool, error) { return false, configure(h, s, name) })
	return err
}

func configure(h *host.Host, s settings.Host, name string) error {
	if err := writeProxy(h.As("engine"), s); err != nil {
		return err
	}
	for _, dir := range []string{"/etc/cni/net.d", "/opt/cni/bin"} {
		if err := h.As("engine").Mkdir(dir, 0o755); err != nil {
			return err
		}
	}
	h = h.As(Owner(name))
	wanted := maps.Clone(files[name])
	if name == names.CRIO && !h.Exists("/etc/crio/policy.json") {
		wanted["/etc/crio/policy.json"] = "crio-policy.json" // An operator's own signature policy stays.
	}
	data := map[string]any{"Pause": s.Catalog().Image(catalog.Pause), "Insecure": unique(s.InsecureRegistries(), s.CRIOInsecureRegistries)}
	for _, path := range slices.Sorted(maps.Keys(wanted)) {
		text, err := render.Template(templates, wanted[path], data)
		if err != nil {
			return err
		}
		if _, err := h.WriteFile(path, text, 0o644); err != nil {
			return err
		}
	}
	switch name {
	case names.Containerd:
		return writeRegistries(h, s)
	case names.Docker:
		return configureDocker(h, s)
	}
	return nil
}

// Start leaves the engine running on its present programs and configuration, or else on the configuration that it had.
// containerd and CRI-O restart without harm to containers. Docker does not, so without mayDisrupt its restart is
// returned as pending.
func Start(h *host.Host, s settings.Host, name string, mayDisrupt bool) (pending []string, err error) {
	h = h.As(Owner(name))
	hasRun := h.HasRun(Units[name])
	changed := hasRun && h.OnTrial(name) && !h.Log.Check
	if changed && name == names.Containerd && h.Unit(Units[name]).Active {
		// No rollback would mend a fault in one of the operator's files, so it must show while containerd still runs.
		if _, err := h.Query("containerd", "config", "dump"); err != nil {
			return nil, fmt.Errorf("containerd was not restarted, since it refuses its configuration. Fix: correct the file that it names\n%w", err)
		}
	}
	err = h.Prove(name, func(h *host.Host) (err error) {
		if pending, err = start(h, name, mayDisrupt); err != nil || !changed {
			return err
		}
		// An engine answers without its pause image, and starts no pod.
		return Pull(h, s, engine.Endpoints[name], []string{s.Catalog().Image(catalog.Pause)})
	}, func(h *host.Host) error {
		if !hasRun { // Only the operator's own Docker was there.
			return h.Run("systemctl", "reload-or-restart", dockerUnit)
		}
		_, err := start(h, name, mayDisrupt)
		return err
	})
	return pending, err
}

func service(name string) host.Service {
	unit := Units[name]
	return host.Service{Unit: unit, Inputs: append(slices.Sorted(maps.Keys(files[name])), proxyFile, names.BinDir+"/"+strings.TrimSuffix(unit, ".service"))}
}

func start(h *host.Host, name string, mayDisrupt bool) (pending []string, err error) {
	if name == names.Docker {
		if pending, err = startDocker(h, mayDisrupt); err != nil {
			return nil, err
		}
	}
	if err := h.EnsureService(service(name)); err != nil || h.Log.Check {
		return pending, err
	}
	err = wait.For(h.Ctx, name+" to answer", time.Minute, func(ctx context.Context) error {
		if name == names.Containerd {
			if version, faults, err := engine.ContainerdHealth(ctx, engine.Endpoints[name]); err != nil {
				return err
			} else if len(faults) > 0 {
				return wait.Fatal(fmt.Errorf("containerd %s could not load %s", version, strings.Join(faults, "; ")))
			}
		}
		_, _, err := engine.Ask(ctx, engine.Endpoints[name])
		return err
	})
	return pending, h.WithJournal(err, Units[name])
}

// Retire stops what served only Kubernetes. dockerd and containerd may be running other containers, and stay.
func Retire(h *host.Host, name string) error {
	if name == names.Containerd {
		return nil
	}
	return h.DisableService(Units[name])
}

// Remove takes an engine's configuration back. An engine that was there before runs on its own again.
func Remove(h *host.Host, name string) error {
	if name == names.Docker {
		if err := keepTheirItems(h); err != nil {
			return err
		}
		if _, err := keyedit.Set(h.As(Owner(name)), Owner(name), dockerConfig, nil); err != nil {
			return err
		}
	}
	if _, err := h.As(Owner(name)).Undo(); err != nil {
		return err
	}
	return h.DropState("services/" + Units[name])
}

// PointCrictl makes crictl on the host talk to the node's engine.
func PointCrictl(h *host.Host, endpoint string) error {
	_, err := h.As("engine").WriteFile("/etc/crictl.yaml", fmt.Appendf(nil, "runtime-endpoint: %q\n", endpoint), 0o644)
	return err
}

func writeProxy(h *host.Host, s settings.Host) error {
	if s.HTTPProxy == "" && s.HTTPSProxy == "" {
		_, err := h.Restore(proxyFile)
		return err
	}
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`").Replace
	_, err := h.WriteSecret(proxyFile, fmt.Appendf(nil, "# Written by Pinion, format 1.\nHTTP_PROXY=\"%s\"\nHTTPS_PROXY=\"%s\"\nNO_PROXY=\"%s\"\n",
		quote(s.HTTPProxy), quote(s.HTTPSProxy), quote(s.NoProxy)))
	return err
}

func unique(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}
