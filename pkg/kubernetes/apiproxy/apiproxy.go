// Package apiproxy runs the HAProxy through which a node reaches whichever API server is up.
// It is a host service and not a static pod, because kubeadm join needs it before kubelet runs.
package apiproxy

import (
	"embed"
	"errors"
	"fmt"
	"net/netip"

	"pinion/pkg/base/names"
	"pinion/pkg/host"
	"pinion/pkg/host/rendered"
)

//go:embed templates
var templates embed.FS

const (
	owner      = "api-proxy"
	unit       = "pinion-api-proxy.service"
	configFile = names.ConfigDir + "/api-proxy.cfg"
)

var service = host.Service{Unit: unit, Inputs: []string{configFile}, Reload: true}

// Config is where the proxy listens, on loopback, and the API servers as address:port.
type Config struct {
	// Port is zero where the cluster needs no local proxy.
	Port     int      `json:"port"`
	Backends []string `json:"backends"`
}

// Validate refuses a config that would cut the node off, or that is more than addresses.
func (c Config) Validate() error {
	if c.Port < 1 || c.Port > 65535 || len(c.Backends) == 0 {
		return fmt.Errorf("the API proxy needs a port and at least one backend, not port %d and %q", c.Port, c.Backends)
	}
	for _, backend := range c.Backends {
		if _, err := netip.ParseAddrPort(backend); err != nil {
			return fmt.Errorf("backends: %q is not address:port; set ip for each control plane", backend)
		}
	}
	return nil
}

// Installed reports whether the host runs the proxy.
func Installed(h *host.Host) bool { return h.Exists(configFile) }

// Stopped returns an error where the host has the proxy, and it does not run.
func Stopped(h *host.Host) error {
	if !Installed(h) || h.Unit(unit).Active {
		return nil
	}
	return errors.New(unit + ", through which this host reaches the API server, does not run")
}

// Revive starts a proxy that has stopped, on the backends that it had.
func Revive(h *host.Host) error {
	if Stopped(h) == nil {
		return nil
	}
	return h.As(owner).EnsureService(service)
}

// Apply starts the proxy, or reloads it for new backends without dropping a connection.
func Apply(h *host.Host, config Config) error {
	if config.Port == 0 {
		return nil
	}
	if err := config.Validate(); err != nil {
		return err
	}
	h = h.As(owner)
	if err := h.KeepStale(service); err != nil {
		return err
	}
	files := map[string]string{configFile: "haproxy.cfg", names.UnitDir + "/" + unit: unit}
	if err := rendered.Write(h, templates, files, config); err != nil {
		return err
	}
	return h.EnsureService(service)
}
