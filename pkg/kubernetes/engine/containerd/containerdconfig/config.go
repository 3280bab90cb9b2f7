// Package containerdconfig reads containerd's configuration, from its files and from the running engine.
package containerdconfig

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"pinion/pkg/base/tree"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/engine/inspect"
)

// Reader is an inspect.Reader.
type Reader struct{}

func (Reader) ScopePrefix() string { return "cri-containerd-" }

func (Reader) IsDefault(handler string) bool { return handler == "" }

const DropIn = inspect.DropIn + ".toml"

// RuncShim is the runtime type of containerd's handlers for runc and its like.
const RuncShim = "io.containerd.runc.v2"

// criSections names the CRI runtime's section in config versions 1, 2, and 3 or later.
var criSections = []string{"cri", "io.containerd.grpc.v1.cri", "io.containerd.cri.v1.runtime"}

// SectionOf returns the name of the CRI runtime's section in a config version.
func SectionOf(version int) string { return criSections[min(max(version, 1), 3)-1] }

// File is one file of containerd's config.
type File struct {
	Path    string         `toml:"-"`
	Text    string         `toml:"-"`
	Version int            `toml:"version"`
	Imports []string       `toml:"imports"`
	Plugins map[string]any `toml:"plugins"`
}

// ReadFiles returns the main file and its imports, in the order in which containerd merges them.
// Where there is no main file, the first is an empty one of version 2, which every supported release reads.
func ReadFiles(h *host.Host, e inspect.Location) ([]File, error) {
	var files []File
	for pending := []string{e.Config}; len(pending) > 0; pending = pending[1:] {
		file := File{Path: pending[0]}
		if slices.ContainsFunc(files, func(f File) bool { return f.Path == file.Path }) {
			continue
		}
		data, err := h.ReadOptional(file.Path)
		if err == nil {
			err = toml.Unmarshal(data, &file)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file.Path, err)
		}
		file.Text = string(data)
		if file.Version == 0 && len(file.Plugins) == 0 {
			file.Version = 2
		}
		for i, pattern := range file.Imports {
			if !filepath.IsAbs(pattern) {
				file.Imports[i] = filepath.Join(filepath.Dir(file.Path), pattern)
			}
			pending = append(pending, glob(h, file.Imports[i])...)
		}
		files = append(files, file)
	}
	return files, nil
}

func glob(h *host.Host, pattern string) []string {
	if !strings.Contains(pattern, "*") {
		return []string{filepath.Clean(pattern)}
	}
	var paths []string
	for _, dir := range glob(h, filepath.Dir(pattern)) {
		paths = append(paths, inspect.List(h, dir, filepath.Base(pattern), DropIn)...)
	}
	return paths
}

func (Reader) Handlers(h *host.Host, e inspect.Location) ([]inspect.Handler, error) {
	files, err := ReadFiles(h, e)
	if err != nil {
		return nil, err
	}
	return MergeHandlers(files, e), nil
}

// MergeHandlers merges the files as containerd does.
func MergeHandlers(files []File, e inspect.Location) []inspect.Handler {
	builtIn := func(file, section string) map[string]inspect.Handler {
		return map[string]inspect.Handler{"runc": {Name: "runc", Runtime: "runc", File: file, Key: binaryKey(section, "runc", "BinaryName")}}
	}
	found := builtIn(files[0].Path, SectionOf(files[0].Version))
	for _, file := range files {
		for _, section := range criSections {
			if e.ReplacesSections && tree.Table(file.Plugins, section) != nil {
				found = builtIn(file.Path, section)
			}
			runtimes := tree.Table(file.Plugins, section, "containerd", "runtimes")
			for name := range runtimes {
				found[name] = mergeHandler(found[name], name, tree.Table(runtimes, name), file.Path, section)
			}
		}
	}
	maps.DeleteFunc(found, func(name string, handler inspect.Handler) bool {
		kind := tree.Text(handler.Table, "runtime_type")
		return !RuncLike(kind) && (kind != "" || name != "runc")
	})
	return inspect.Sorted(found)
}

func mergeHandler(handler inspect.Handler, name string, settings map[string]any, file, section string) inspect.Handler {
	key, runtime := BinaryName(tree.Table(settings, "options"))
	if handler.Table == nil || key != "" {
		handler.File, handler.Key = file, binaryKey(section, name, cmp.Or(key, "BinaryName"))
		handler.Name, handler.Runtime = name, cmp.Or(runtime, "runc")
	}
	if handler.Table == nil {
		handler.Table = map[string]any{}
	}
	maps.Copy(handler.Table, settings)
	return handler
}

func binaryKey(section, handler, key string) []string {
	return []string{"plugins", section, "containerd", "runtimes", handler, "options", key}
}

// BinaryName finds the option in any case, as containerd does: Kubespray has written binaryName.
func BinaryName(options map[string]any) (key, runtime string) {
	for _, candidate := range slices.Sorted(maps.Keys(options)) {
		if strings.EqualFold(candidate, "BinaryName") {
			key, runtime = candidate, tree.Text(options, candidate)
		}
	}
	return key, runtime
}

// RuncLike reports whether a runtime type stands for runc or its like.
func RuncLike(runtimeType string) bool { return strings.HasPrefix(runtimeType, "io.containerd.runc.") }

// Running decodes the CRI plugin's config as containerd has it now.
func Running(ctx context.Context, endpoint string, into any) error {
	connection, err := inspect.Dial(endpoint)
	if err != nil {
		return err
	}
	defer func() { _ = connection.Close() }()
	status, err := cri.NewRuntimeServiceClient(connection).Status(ctx, &cri.StatusRequest{Verbose: true})
	if err != nil {
		return err
	}
	return json.Unmarshal([]byte(status.Info["config"]), into)
}

func (Reader) LiveHandlers(ctx context.Context, e inspect.Location) ([]inspect.Handler, error) {
	var config map[string]any
	if err := Running(ctx, e.Endpoint, &config); err != nil {
		return nil, fmt.Errorf("ask containerd for its config: %w", err)
	}
	found := map[string]inspect.Handler{}
	runtimes := tree.Table(config, "containerd", "runtimes")
	for name := range runtimes {
		if RuncLike(tree.Text(tree.Table(runtimes, name), "runtimeType")) {
			_, runtime := BinaryName(tree.Table(runtimes, name, "options"))
			found[name] = inspect.Handler{Name: name, Runtime: cmp.Or(runtime, "runc")}
		}
	}
	return inspect.Sorted(found), nil
}
