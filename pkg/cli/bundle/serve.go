package bundle

import (
	"net/http"
	"os"
	"strings"
	"time"
)

// Server offers bundles over HTTP. It serves only what their manifests list, and accepts no writes.
type Server struct {
	// Files is the file mirror: /ORIGINAL-HOST/ORIGINAL-PATH, with range requests.
	Files http.Handler
	// Registry is the image registry, with each image under its upstream path without the host.
	Registry http.Handler
}

// Serve returns the handlers for the bundles in dirs. Where two hold the same file or tag, the
// earlier wins. It does not read their content; call Verify on a bundle that has travelled.
func Serve(dirs ...string) (*Server, error) {
	files, images := mirror{}, registry{}
	for _, dir := range dirs {
		b, err := Open(dir)
		if err != nil {
			return nil, err
		}
		files.add(b)
		if err := images.add(b); err != nil {
			return nil, err
		}
	}
	return &Server{Files: files, Registry: images}, nil
}

// ServeHTTP offers the mirror and the registry on one address. No host is named "v2", so their
// paths cannot clash.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/v2" || strings.HasPrefix(r.URL.Path, "/v2/") {
		s.Registry.ServeHTTP(w, r)
		return
	}
	s.Files.ServeHTTP(w, r)
}

// content is one response body on disk.
type content struct {
	path      string
	mediaType string
	sha256    string
}

func (c content) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	f, err := os.Open(c.path)
	if err != nil {
		http.Error(w, "the bundle lists this file, but it cannot be read", http.StatusInternalServerError)
		return
	}
	defer func() { _ = f.Close() }()
	w.Header().Set("Content-Type", c.mediaType)
	w.Header().Set("ETag", `"sha256:`+c.sha256+`"`)
	http.ServeContent(w, r, "", time.Time{}, f)
}

const octetStream = "application/octet-stream"

func isRead(r *http.Request) bool {
	return r.Method == http.MethodGet || r.Method == http.MethodHead
}

// mirror maps ORIGINAL-HOST/ORIGINAL-PATH to a file.
type mirror map[string]content

func (m mirror) add(b *Bundle) {
	for _, f := range b.Files {
		if _, taken := m[f.Path]; !taken {
			m[f.Path] = content{path: b.FilePath(f.Path), mediaType: octetStream, sha256: f.SHA256}
		}
	}
}

func (m mirror) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !isRead(r) {
		w.Header().Set("Allow", "GET, HEAD")
		http.Error(w, "this mirror is read-only", http.StatusMethodNotAllowed)
		return
	}
	file, ok := m[strings.TrimLeft(r.URL.Path, "/")]
	if !ok {
		http.Error(w, "the bundle does not hold this file", http.StatusNotFound)
		return
	}
	file.ServeHTTP(w, r)
}
