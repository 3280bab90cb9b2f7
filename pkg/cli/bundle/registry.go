package bundle

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

// registry is the pull side of the OCI distribution API, by repository name.
type registry map[string]*repository

type repository struct {
	tags      map[string]string  // tag to digest
	manifests map[string]content // by digest
	blobs     map[string]content // by digest
}

var registryPath = regexp.MustCompile(`^/v2/(.+)/(manifests|blobs|tags)/([^/]+)$`)

func (reg registry) add(b *Bundle) error {
	for _, image := range b.Images {
		at, err := addressOf(image.Name)
		if err != nil {
			return err
		}
		repo := reg[at.repository]
		if repo == nil {
			repo = &repository{tags: map[string]string{}, manifests: map[string]content{}, blobs: map[string]content{}}
			reg[at.repository] = repo
		}
		if _, taken := repo.tags[at.tag]; at.tag != "" && !taken {
			repo.tags[at.tag] = image.Digest.String()
		}
		err = b.walk(image.descriptor(), func(d v1.Descriptor) error {
			c := content{path: b.blobPath(d.Digest), mediaType: octetStream, sha256: d.Digest.Hex}
			repo.blobs[d.Digest.String()] = c
			if isManifest(d) {
				c.mediaType = string(d.MediaType)
				repo.manifests[d.Digest.String()] = c
			}
			return nil
		})
		if err != nil {
			return fmt.Errorf("bundle %s: image %s: %w", b.Dir, image.Name, err)
		}
	}
	return nil
}

func (reg registry) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Docker-Distribution-API-Version", "registry/2.0")
	if !isRead(r) {
		w.Header().Set("Allow", "GET, HEAD")
		refuse(w, http.StatusMethodNotAllowed, "UNSUPPORTED", "this registry is read-only")
		return
	}
	switch r.URL.Path {
	case "/v2", "/v2/":
		reply(w, http.StatusOK, struct{}{})
		return
	case "/v2/_catalog":
		reply(w, http.StatusOK, map[string]any{"repositories": slices.Sorted(maps.Keys(reg))})
		return
	}
	match := registryPath.FindStringSubmatch(r.URL.Path)
	if match == nil {
		refuse(w, http.StatusNotFound, "UNSUPPORTED", "this registry offers manifests, blobs and tags only")
		return
	}
	name, kind, ref := match[1], match[2], match[3]
	repo, ok := reg[name]
	if !ok {
		refuse(w, http.StatusNotFound, "NAME_UNKNOWN", "the bundle holds no image "+name)
		return
	}
	contents, unknown := repo.blobs, "BLOB_UNKNOWN"
	switch kind {
	case "tags":
		reply(w, http.StatusOK, map[string]any{"name": name, "tags": slices.Sorted(maps.Keys(repo.tags))})
		return
	case "manifests":
		contents, unknown = repo.manifests, "MANIFEST_UNKNOWN"
		if digest, ok := repo.tags[ref]; ok {
			ref = digest
		}
	}
	c, ok := contents[ref]
	if !ok {
		refuse(w, http.StatusNotFound, unknown, fmt.Sprintf("the bundle holds no %s of %s", ref, name))
		return
	}
	w.Header().Set("Docker-Content-Digest", ref)
	c.ServeHTTP(w, r)
}

func refuse(w http.ResponseWriter, status int, code, message string) {
	reply(w, status, map[string]any{"errors": []map[string]string{{"code": code, "message": message}}})
}

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	// A failed write means that the client has gone.
	_ = json.NewEncoder(w).Encode(body)
}
