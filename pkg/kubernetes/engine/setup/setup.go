// Package setup configures and starts a container engine whose programs are in place.
package setup

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"pinion/pkg/base/names"
	"pinion/pkg/config/catalog"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/engine"
	"pinion/pkg/kubernetes/engine/driver"
)

// Configure writes an engine's configuration. It comes before the packages, so that their first start has it.
// That of an engine which has run before stays on trial until Start.
func Configure(h *host.Host, s settings.Host, name string) error {
	d := engine.Named(name)
	t := d.Traits()
	if !h.HasRun(t.Unit) && (!t.HasAdapter() || !h.Unit(t.Daemon).Active) {
		return configure(h, s, d)
	}
	if err := h.KeepStale(service(t)); err != nil {
		return err
	}
	_, err := h.Try(name, func(h *host.Host) (bool, error) { return false, configure(h, s, d) })
	return err
}

func configure(h *host.Host, s settings.Host, d driver.Driver) error {
	if err := writeProxy(h.As("engine"), s); err != nil {
		return err
	}
	for _, dir := range []string{"/etc/cni/net.d", "/opt/cni/bin"} {
		if err := h.As("engine").Mkdir(dir, 0o755); err != nil {
			return err
		}
	}
	return d.Configure(h.As(d.Traits().Owner()), s)
}

// Start leaves the engine running on its present programs and configuration, or else on the configuration that it had.
// Without mayDisrupt, a restart that would stop containers is returned as pending.
func Start(h *host.Host, s settings.Host, name string, mayDisrupt bool) (pending []string, err error) {
	d := engine.Named(name)
	t := d.Traits()
	h = h.As(t.Owner())
	hasRun := h.HasRun(t.Unit)
	changed := hasRun && h.OnTrial(name) && !h.Log.Check
	if changed && h.Unit(t.Unit).Active {
		if err := d.Validate(h); err != nil {
			return nil, err
		}
	}
	err = h.Prove(name, func(h *host.Host) (err error) {
		if pending, err = start(h, d, mayDisrupt); err != nil || !changed {
			return err
		}
		// An engine answers without its pause image, and starts no pod.
		return Pull(h, s, t.Endpoint, []string{s.Catalog().Image(catalog.Pause)})
	}, func(h *host.Host) error {
		if !hasRun { // Only the operator's own daemon was there.
			return driver.Restart(h, d, "reload-or-restart")
		}
		_, err := start(h, d, mayDisrupt)
		return err
	})
	return pending, err
}

func service(t driver.Traits) host.Service {
	program := names.BinDir + "/" + strings.TrimSuffix(t.Unit, ".service")
	return host.Service{Unit: t.Unit, Inputs: append(slices.Sorted(maps.Keys(t.Files)), driver.ProxyFile, program)}
}

func start(h *host.Host, d driver.Driver, mayDisrupt bool) (pending []string, err error) {
	t := d.Traits()
	if pending, err = d.StartDaemon(h, mayDisrupt); err != nil {
		return nil, err
	}
	unit := service(t)
	unit.Prepare = d.BeforeRestart
	if err := h.EnsureService(unit); err != nil {
		return pending, err
	}
	return pending, h.WithJournal(h.Await(t.Name+" to answer", time.Minute, func(ctx context.Context) error {
		if err := d.Healthy(ctx); err != nil {
			return err
		}
		_, _, err := engine.Ask(ctx, t.Endpoint)
		return err
	}), t.Unit)
}

// Retire stops what served only Kubernetes.
func Retire(h *host.Host, name string) error {
	if t := engine.Named(name).Traits(); !t.ServesOthers {
		return h.DisableService(t.Unit)
	}
	return nil
}

// Remove takes an engine's configuration back. An engine that was there before runs on its own again.
func Remove(h *host.Host, name string) error {
	d := engine.Named(name)
	h = h.As(d.Traits().Owner())
	if err := d.Unconfigure(h); err != nil {
		return err
	}
	if _, err := h.Undo(); err != nil {
		return err
	}
	return h.DropState("services/" + d.Traits().Unit)
}

// PointCrictl makes crictl on the host talk to the node's engine.
func PointCrictl(h *host.Host, endpoint string) error {
	_, err := h.As("engine").WriteFile("/etc/crictl.yaml", fmt.Appendf(nil, "runtime-endpoint: %q\n", endpoint), 0o644)
	return err
}

// authorityDir is read beside the system's bundle.
const authorityDir = names.ConfigDir + "/proxy-ca"

func writeProxy(h *host.Host, s settings.Host) error {
	trust, err := trustProxy(h, s)
	if err != nil {
		return err
	}
	if s.HTTPProxy == "" && s.HTTPSProxy == "" && trust == "" {
		_, err := h.Restore(driver.ProxyFile)
		return err
	}
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`").Replace
	_, err = h.WriteSecret(driver.ProxyFile, fmt.Appendf(nil, "# Written by Pinion, format 1.\nHTTP_PROXY=\"%s\"\nHTTPS_PROXY=\"%s\"\nNO_PROXY=\"%s\"\n%s",
		quote(s.HTTPProxy), quote(s.HTTPSProxy), quote(s.NoProxy), trust))
	return err
}

// trustProxy returns the lines that have an engine trust the proxy's CA. They change with that, so that the engine restarts.
func trustProxy(h *host.Host, s settings.Host) (lines string, err error) {
	const file = authorityDir + "/ca.pem"
	if s.HTTPSProxyCertFile == "" {
		_, err := h.Restore(file)
		return "", err
	}
	pem, err := h.ReadFile(s.HTTPSProxyCertFile)
	if err == nil {
		_, err = h.WriteFile(file, pem, 0o644)
	}
	return fmt.Sprintf("# %.8x\nSSL_CERT_DIR=%s:/etc/ssl/certs:/etc/pki/tls/certs\n", sha256.Sum256(pem), authorityDir), err
}
