package crio

import (
	"slices"

	"pinion/pkg/base/names"
	"pinion/pkg/host"
	"pinion/pkg/host/leftovers"
	"pinion/pkg/kubernetes/engine/driver"
)

const store = "/var/lib/containers"

func (Driver) Data() driver.Data {
	return driver.Data{
		Dirs: []string{"/etc/crio", "/etc/containers", store, "/var/lib/crio", "/var/log/crio", "/run/crio", "/run/containers"}, Store: store,
		Stored:         map[string][]string{store: {"storage", "cache"}, "/run/containers": {"storage"}},
		ForKubernetes:  map[string][]string{"/var/lib/crio": {"version", "clean.shutdown*"}, "/var/log/crio": {"pods"}, "/run/crio": {"*"}},
		Subdirectories: append(leftovers.In("/etc/containers", "registries.conf.d", "oci/hooks.d", "oci"), "/etc/crio/crio.conf.d"),
		PodChains:      `CRIO-MASQ-[A-Z2-7]{16}|CRIO-HOSTPORTS-MASQ`,
	}
}

func (Driver) Judge(h *host.Host, r *driver.Removal) error {
	podmans := leftovers.Matching(h, leftovers.In(store+"/storage", "libpod", "db.sql", "volumes"))
	if h.Which("podman") != "" || h.Which("buildah") != "" || len(podmans) > 0 {
		r.Kept[names.CRIO] = "Podman or Buildah uses the same store"
	} else if slices.Contains(r.Running, unit) {
		r.Kept[names.CRIO] = "it ran before Pinion"
	}
	r.Stop = slices.Insert(r.Stop, 0, unit)
	return nil
}
