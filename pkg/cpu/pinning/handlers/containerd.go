package handlers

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

	"pinion/pkg/host"
)

// RuncShim is the runtime type of containerd's handlers for runc and its like.
const RuncShim = "io.containerd.runc.v2"

// criSections names the CRI runtime's section in config versions 1, 2, and 3 or later.
var criSections = []string{"cri", "io.containerd.grpc.v1.cri", "io.containerd.cri.v1.runtime"}

// ContainerdSection returns the name of the CRI runtime's section in a config version.
func ContainerdSection(version int) string { return criSections[min(max(version, 1), 3)-1] }

// ContainerdFile is one file of containerd's config.
type ContainerdFile struct {
	Path    string         `toml:"-"`
	Version int            `toml:"version"`
	Imports []string       `toml:"imports"`
	Plugins map[string]any `toml:"plugins"`
}

// ContainerdFiles returns the main file and its imports, in the order in which containerd merges them.
// Where there is no main file, the first is an empty one of version 2, which every supported release reads.
func ContainerdFiles(h *host.Host, e Engine) ([]ContainerdFile, error) {
	var files []ContainerdFile
	for pending := []string{e.Config}; len(pending) > 0; pending = pending[1:] {
		file := ContainerdFile{Path: pending[0]}
		if slices.ContainsFunc(files, func(f ContainerdFile) bool { return f.Path == file.Path }) {
			continue
		}
		data, err := h.ReadOptional(file.Path)
		if err == nil {
			err = toml.Unmarshal(data, &file)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file.Path, err)
		}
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
		paths = append(paths, list(h, dir, filepath.Base(pattern), ContainerdDropIn)...)
	}
	return paths
}

func containerdConfigured(h *host.Host, e Engine) ([]Handler, error) {
	files, err := ContainerdFiles(h, e)
	if err != nil {
		return nil, err
	}
	return ContainerdHandlers(files, e), nil
}

// ContainerdHandlers merges the files as containerd does.
func ContainerdHandlers(files []ContainerdFile, e Engine) []Handler {
	builtIn := func(file, section string) map[string]Handler {
		return map[string]Handler{"runc": {Name: "runc", Runtime: "runc", File: file, Key: binaryKey(section, "runc", "BinaryName")}}
	}
	found := builtIn(files[0].Path, ContainerdSection(files[0].Version))
	for _, file := range files {
		for _, section := range criSections {
			if e.ReplacesSections && table(file.Plugins, section) != nil {
				found = builtIn(file.Path, section)
			}
			runtimes := table(file.Plugins, section, "containerd", "runtimes")
			for name := range runtimes {
				found[name] = mergeHandler(found[name], name, table(runtimes, name), file.Path, section)
			}
		}
	}
	maps.DeleteFunc(found, func(name string, handler Handler) bool {
		kind := text(handler.Table, "runtime_type")
		return !runcLike(kind) && (kind != "" || name != "runc")
	})
	return sorted(found)
}

func mergeHandler(handler Handler, name string, settings map[string]any, file, section string) Handler {
	key, runtime := binaryName(table(settings, "options"))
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

// binaryName finds the option in any case, as containerd does: Kubespray has written binaryName.
func binaryName(options map[string]any) (key, runtime string) {
	for _, candidate := range slices.Sorted(maps.Keys(options)) {
		if strings.EqualFold(candidate, "BinaryName") {
			key, runtime = candidate, text(options, candidate)
		}
	}
	return key, runtime
}

func runcLike(runtimeType string) bool { return strings.HasPrefix(runtimeType, "io.containerd.runc.") }

func containerdLive(ctx context.Context, e Engine) ([]Handler, error) {
	connection, err := Dial(e.Endpoint)
	if err != nil {
		return nil, err
	}
	defer func() { _ = connection.Close() }()
	status, err := cri.NewRuntimeServiceClient(connection).Status(ctx, &cri.StatusRequest{Verbose: true})
	if err != nil {
		return nil, fmt.Errorf("ask containerd for its config: %w", err)
	}
	var config map[string]any
	if err := json.Unmarshal([]byte(status.Info["config"]), &config); err != nil {
		return nil, fmt.Errorf("read containerd's running config: %w", err)
	}
	found := map[string]Handler{}
	runtimes := table(config, "containerd", "runtimes")
	for name := range runtimes {
		if runcLike(text(table(runtimes, name), "runtimeType")) {
			_, runtime := binaryName(table(runtimes, name, "options"))
			found[name] = Handler{Name: name, Runtime: cmp.Or(runtime, "runc")}
		}
	}
	return sorted(found), nil
}
