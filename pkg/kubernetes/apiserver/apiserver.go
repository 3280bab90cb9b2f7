// Package apiserver turns the settings of authentication, admission and audit into the API server's flags and files.
package apiserver

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"path"

	"pinion/pkg/config/settings"
)

const (
	// Dir is mounted into the API server.
	Dir = "/etc/kubernetes/pinion"
	// FilePattern matches the files of any Setup in it.
	FilePattern = "config-*"
)

// IsFile reports whether a path is that of such a file.
func IsFile(name string) bool {
	matches, _ := path.Match(Dir+"/"+FilePattern, name) // The pattern is well formed.
	return matches
}

// Setup is what the settings give the API server.
type Setup struct {
	Flags map[string]string
	// Files are named after their content. A change is therefore one of flags, which restarts the API server, and its
	// rollback finds the earlier files.
	Files map[string][]byte
}

type document = map[string]any

// For is a pure function of the settings, so every control plane gets the same.
func For(c settings.Cluster) Setup {
	s := Setup{Flags: map[string]string{}, Files: map[string][]byte{}}
	s.authenticate(c.Access)
	s.authorize(c.Access)
	s.admit(c)
	s.audit(c)
	return s
}

func (s Setup) addFile(name string, content []byte) (path string) {
	path = fmt.Sprintf("%s/config-%.6x-%s", Dir, sha256.Sum256(content), name)
	s.Files[path] = content
	return path
}

func (s Setup) addDocument(name string, d document) (path string) {
	text, _ := json.MarshalIndent(d, "", "  ") // It holds only what JSON has decoded, and plain values.
	return s.addFile(name+".json", append(text, '\n'))
}

// addWebhook writes the kubeconfig through which the API server finds one.
func (s Setup) addWebhook(name, url string, more document) (path string) {
	cluster := document{"server": url}
	maps.Copy(cluster, more)
	return s.addDocument(name, document{
		"apiVersion": "v1", "kind": "Config", "current-context": name,
		"clusters": []document{{"name": name, "cluster": cluster}},
		"contexts": []document{{"name": name, "context": document{"cluster": name}}},
	})
}

func (s Setup) set(flag, value string) {
	if value != "" {
		s.Flags[flag] = value
	}
}
