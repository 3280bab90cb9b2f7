package shim

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"pinion/pkg/cpu/cmk"
	"pinion/pkg/cpu/pools"
)

// Rewrite returns the config.json with the container's cpuset set: its grant, or else housekeeping.
func (g Grant) Rewrite() ([]byte, error) {
	err := g.config.edit("linux", func(linux object) error {
		return linux.edit("resources", func(resources object) error { return g.confine(resources, false) })
	})
	if err != nil {
		return nil, err
	}
	// runc hands such annotations to systemd, and an engine may copy a pod's annotations here.
	err = g.config.edit("annotations", func(annotations object) error {
		delete(annotations, "org.systemd.property.AllowedCPUs")
		return nil
	})
	if err != nil {
		return nil, err
	}
	if err := g.inform(); err != nil {
		return nil, err
	}
	return encode(g.config)
}

// RewriteUpdate returns the resources of an update, such as an in-place resize, held to the container's grant.
func (g Grant) RewriteUpdate(resourcesJSON []byte) ([]byte, error) {
	resources, err := parseObject(resourcesJSON)
	if err == nil {
		err = g.confine(resources, true)
	}
	if err != nil {
		return nil, fmt.Errorf("resources: %w", err)
	}
	return encode(resources)
}

// inform tells a container where it runs. The agent cannot do all of it: it answers for one resource at a time, and
// never hears of a container that asks for none.
func (g Grant) inform() error {
	if !g.pinned() && (!g.pod || !g.pools.CMK) {
		return nil
	}
	var process struct {
		Args []string `json:"args"`
		Env  []string `json:"env"`
	}
	if err := g.config.get("process", &process); err != nil {
		return err
	}
	variables := map[string]string{}
	if g.pinned() {
		variables[pools.EnvCPUs] = g.cpus("").String()
	}
	if g.pools.CMK {
		mentioned := slices.ContainsFunc(slices.Concat(process.Args, process.Env), func(s string) bool {
			return strings.Contains(s, cmk.Path)
		})
		covered := slices.ContainsFunc(g.mounts, func(m mount) bool {
			return strings.HasPrefix(cmk.Path+"/", path.Clean(m.Destination)+"/")
		})
		if !g.pinned() && !mentioned && !covered {
			return nil
		}
		maps.Copy(variables, cmk.PoolVariables(g.pools.Plan))
		if !covered {
			if err := mountCMK(g.config); err != nil {
				return err
			}
		}
	}
	return g.config.edit("process", func(p object) error { return p.set("env", cmk.SetEnv(process.Env, variables)) })
}

// mountCMK does what CMK's webhook did for manifests that name no volume.
func mountCMK(config object) error {
	var mounts []json.RawMessage
	if err := config.get("mounts", &mounts); err != nil {
		return err
	}
	added, err := encode(mount{Destination: cmk.Path, Type: "bind", Source: cmk.Path, Options: []string{"bind", "ro", "nosuid", "nodev"}})
	if err != nil {
		return err
	}
	return config.set("mounts", append(mounts, added))
}
