package containerd

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"pinion/pkg/base/names"
	"pinion/pkg/base/tree"
	"pinion/pkg/config/live"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/host/formerunit"
)

// keptFile takes the keys of another installer's config for which Pinion has no variable.
const keptFile = "/etc/containerd/conf.d/10-before-pinion.toml"

var formerUnit = formerunit.Unit{Name: unit, Usual: []string{"ExecStartPre=-/sbin/modprobe overlay", "Type=", "Delegate=", "KillMode=",
	"TasksMax=infinity", "LimitNOFILE=1048576", "LimitCORE=infinity", "OOMScoreAdjust=-999"}}

// Compare judges by containerd's own defaults. One from a package stays the operator's.
func (d Driver) Compare(h *host.Host, s settings.Host) (live.Differences, error) {
	if !regexp.MustCompile(`(?m)^ExecStart=` + names.BinDir + `/containerd$`).MatchString(h.Text(names.UnitDir + "/" + unit)) {
		return d.Plain.Compare(h, s)
	}
	found, _, err := d.compare(h, s)
	return append(found, formerUnit.Compare(h)...), err
}

func (d Driver) compare(h *host.Host, s settings.Host) (found live.Differences, running map[string]any, err error) {
	c := live.Comparison{Part: names.Containerd, Settings: s, Place: names.Containerd, Ignored: "*/*/*/*/runc/options/BinaryName",
		Own: "*/*/pinned_images/sandbox */*/registry/config_path", Fixed: "version root state */*/snapshotter */*/*/*/runc/options/SystemdCgroup"}
	dry := h.DryRun()
	defaults, err := h.Query("containerd", "config", "default")
	if err := cmp.Or(err, d.Configure(dry.As(d.Traits().Owner()), s)); err != nil {
		return nil, nil, err
	}
	c.Live, c.Wanted = map[string]any{}, map[string]any{}
	for into, text := range map[*map[string]any]string{&c.Live: unsetTOML(h.Text(configFile) + "\n"), &c.Wanted: dry.Text(configFile)} {
		for _, layer := range []string{defaults, text} {
			var keys map[string]any
			if err := toml.Unmarshal([]byte(layer), &keys); err != nil {
				return nil, nil, fmt.Errorf("reading %s: %w", configFile, err)
			}
			tree.Merge(*into, keys)
		}
	}
	for _, each := range c.Differences() {
		switch {
		case each.Fate == live.Fixed:
			each.Keep = map[string]any{"deploy_container_engine": false}
		case each.Fate == live.Lost && each.Keep == nil:
			each.Fate, each.Wanted = live.Carried, "in "+keptFile
		}
		found = append(found, each)
	}
	for _, file := range h.List(registryDir, "*") {
		var before, after map[string]any
		_, _ = toml.Unmarshal([]byte(h.Text(file+"/hosts.toml")), &before), toml.Unmarshal([]byte(dry.Text(file+"/hosts.toml")), &after) // A damaged one holds nothing.
		found = append(found, live.Comparison{Part: names.Containerd + "/" + path.Base(file), Live: before, Wanted: after, Asked: before}.Differences()...)
	}
	return found, c.Live, nil
}

// Claim keeps the keys that Configure would lose.
func (d Driver) Claim(h *host.Host, s settings.Host) error {
	if err := errors.Join(d.carry(h, s), formerUnit.Keep(h)); err != nil {
		return err
	}
	return h.ClaimService(unit, configFile, names.UnitDir+"/"+unit)
}

func (d Driver) carry(h *host.Host, s settings.Host) error {
	found, running, err := d.compare(h, s)
	kept := map[string]any{"version": 3}
	for _, each := range found {
		if key := strings.Split(each.Setting, "/"); each.Fate == live.Carried {
			tree.Put(kept, key, tree.At(running, key...))
		}
	}
	if err != nil || len(kept) == 1 {
		return err
	}
	text, err := toml.Marshal(kept)
	if err == nil {
		_, err = h.WriteSecret(keptFile, append([]byte("# What config.toml had before Pinion. It is yours to edit.\n"), text...))
	}
	return err
}
