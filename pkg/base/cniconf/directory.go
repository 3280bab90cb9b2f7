package cniconf

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
)

// The names of the Multus configs that Pinion keeps.
const (
	// LiveConf is the live config up to CNI 0.4.0, and LiveList from 1.0.0, which dropped single configs.
	LiveConf = "00-multus.conf"
	LiveList = "00-multus.conflist"
	// StandbyConf and StandbyList cover for the live config while a Multus that Pinion replaces may still delete it.
	// Stock Multus neither deletes these names nor takes them for the default network.
	StandbyConf = "00-multus.conflist.standby.conf"
	StandbyList = "00-multus.conflist.standby.conflist"
)

// ErrNoDefault means that a directory holds no default network's config.
var ErrNoDefault = errors.New("no default network has written its config")

// File is one file of a CNI config directory.
type File struct {
	Name   string
	Data   []byte
	Config Config
	// Err says why the file is not a CNI config.
	Err error
}

// NewFile parses a file's content.
func NewFile(name string, data []byte) File {
	config, err := Parse(data)
	return File{Name: name, Data: data, Config: config, Err: err}
}

// IsConfigName reports whether engines load a file of this name.
func IsConfigName(name string) bool {
	return slices.Contains([]string{".conf", ".conflist", ".json"}, path.Ext(name))
}

// IsLive reports whether the file has one of the live config's names.
func (f File) IsLive() bool { return f.Name == LiveConf || f.Name == LiveList }

// IsStandby reports whether the file has one of the standby's names.
func (f File) IsStandby() bool { return f.Name == StandbyConf || f.Name == StandbyList }

// IsStray reports whether the file is the sample bridge that CRI-O's or podman's package installs.
// It gives every node the same addresses, and makes the node Ready before the real network is there.
func (f File) IsStray() bool {
	if f.Err != nil || f.Config.Plugins()[0].Text("type") != "bridge" {
		return false
	}
	name := f.Config.Text("name")
	return (name == "crio" || name == "podman") && strings.Contains(f.Name, name)
}

// notNetworks give a pod no address: they are the loopback, and plugins that only follow another.
var notNetworks = []string{"loopback", "istio-cni", "linkerd-cni", "kuma-cni", "consul-cni", "portmap", "bandwidth", "tuning", "firewall", "sbr", "vrf"}

func (f File) isNoNetwork() bool {
	return f.Err == nil && !slices.ContainsFunc(f.Config.Plugins(), func(p Config) bool { return !slices.Contains(notNetworks, p.Text("type")) })
}

// Directory is the configs of one directory, sorted by name as engines sort them.
type Directory []File

// Choice narrows which config can be the default network's: to a file, or to one that runs a plugin.
type Choice struct {
	File   string `json:"file,omitempty"`
	Plugin string `json:"plugin,omitempty"`
}

// Default returns the default network's config: the first network of the choice that is not Multus's or a stray.
// Multus is told by content, since a leftover such as 70-multus.conf would otherwise nest.
// keep names a stray that counts all the same.
func (d Directory) Default(choice Choice, keep string) (File, error) {
	err := ErrNoDefault
	for _, f := range d {
		switch {
		case f.IsLive() || f.IsStandby() || f.Config.Multus() != nil || f.isNoNetwork() || f.IsStray() && f.Name != keep:
		case choice.File != "" && f.Name != choice.File:
		case f.Err != nil:
			// It may be half written. With nothing to tell the network by, the next file could be another's.
			if err = fmt.Errorf("%s is not a CNI config: %w", f.Name, f.Err); choice.Plugin == "" {
				return File{}, err
			}
		case choice.Plugin == "" || f.Config.Runs(choice.Plugin):
			return f, nil
		}
	}
	return File{}, err
}

// InUse returns the file that engines load, or false if the directory is empty.
func (d Directory) InUse() (File, bool) {
	if len(d) == 0 {
		return File{}, false
	}
	return d[0], true
}

// AheadOfLive returns the files that engines would load in place of the live config.
func (d Directory) AheadOfLive() []File {
	return slices.DeleteFunc(slices.Clone(d), func(f File) bool { return f.IsLive() || f.Name > LiveList })
}

// Names lists the files.
func (d Directory) Names() []string {
	names := make([]string, len(d))
	for i, f := range d {
		names[i] = f.Name
	}
	return names
}
