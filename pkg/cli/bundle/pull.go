package bundle

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"sync"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"pinion/pkg/base/atomicfile"
	"pinion/pkg/host/download"
)

// pull is the download of one image.
type pull struct {
	*creation
	image      string
	repository name.Repository
	// session is logged in to the repository.
	session http.RoundTripper
}

func (c *creation) addImage(ctx context.Context, image string) error {
	ref, err := c.Registry.locate(image)
	if err != nil {
		return err
	}
	if err := c.pull(ctx, image, ref); err != nil {
		return fmt.Errorf("image %s: %w", image, err)
	}
	return nil
}

func (c *creation) pull(ctx context.Context, image string, ref name.Reference) error {
	login, err := c.Registry.login(ref.Context())
	if err != nil {
		return err
	}
	base, err := c.Registry.transport(c.Download)
	if err != nil {
		return err
	}
	defer base.CloseIdleConnections()
	session, err := transport.NewWithContext(ctx, ref.Context().Registry, login, transport.NewRetry(base), []string{ref.Scope(transport.PullScope)})
	if err != nil {
		return err
	}
	p := pull{creation: c, image: image, repository: ref.Context(), session: session}
	root, err := p.root(ctx, ref)
	if err != nil {
		return err
	}
	var size int64
	err = c.bundle.walk(root, func(d v1.Descriptor) error {
		size += d.Size
		return p.fetch(ctx, d)
	})
	if err != nil {
		return err
	}
	if err := p.checkArchitectures(root); err != nil {
		return err
	}
	private := login != authn.Anonymous && needsLogin(ctx, ref, base)
	c.progress.done(image, size)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.listImage(image, root, private)
	return nil
}

func (p pull) manifest(ctx context.Context, ref name.Reference) (*remote.Descriptor, error) {
	ctx, cancel := context.WithTimeout(ctx, answerDeadline)
	defer cancel()
	got, err := remote.Get(ref, remote.WithContext(ctx), remote.WithTransport(p.session))
	if err == nil && !isManifest(got.Descriptor) {
		return nil, fmt.Errorf("its manifest is of type %s, which the engines no longer run", got.MediaType)
	}
	return got, err
}

// root stores the image's top manifest. An index loses the other architectures, unless the image
// is named by a digest, which that would change.
func (p pull) root(ctx context.Context, ref name.Reference) (v1.Descriptor, error) {
	got, err := p.manifest(ctx, ref)
	if err != nil {
		return v1.Descriptor{}, err
	}
	root, data := got.Descriptor, got.Manifest
	if _, pinned := ref.(name.Digest); root.MediaType.IsIndex() && !pinned {
		var index v1.IndexManifest
		if err := json.Unmarshal(data, &index); err != nil {
			return root, err
		}
		all := len(index.Manifests)
		index.Manifests = slices.DeleteFunc(index.Manifests, func(d v1.Descriptor) bool {
			return !slices.Contains(p.architectures, linuxArchitecture(d.Platform))
		})
		if len(index.Manifests) < all {
			if data, err = json.Marshal(index); err != nil {
				return root, err
			}
			if root.Digest, root.Size, err = v1.SHA256(bytes.NewReader(data)); err != nil {
				return root, err
			}
		}
	}
	return root, atomicfile.Write(p.bundle.blobPath(root.Digest), data, 0o644)
}

func (p pull) fetch(ctx context.Context, d v1.Descriptor) error {
	target := p.bundle.blobPath(d.Digest)
	p.mu.Lock()
	fetch, started := p.blobs[target]
	if !started {
		fetch = sync.OnceValue(func() error {
			if isManifest(d) {
				return p.fetchManifest(ctx, d.Digest, target)
			}
			opts := p.Download
			opts.Progress = p.progress.transfer(fmt.Sprintf("%s, layer %.12s", p.image, d.Digest.Hex))
			opts.Wrap = func(http.RoundTripper) http.RoundTripper { return p.session }
			address := fmt.Sprintf("%s://%s/v2/%s/blobs/%s", p.repository.Scheme(), p.repository.RegistryStr(), p.repository.RepositoryStr(), d.Digest)
			return download.Fetch(ctx, address, d.Digest.Hex, target, opts)
		})
		p.blobs[target] = fetch
	}
	p.mu.Unlock()
	return fetch()
}

func (p pull) fetchManifest(ctx context.Context, digest v1.Hash, target string) error {
	if checkSum(target, digest.Hex) == nil {
		return nil
	}
	got, err := p.manifest(ctx, p.repository.Digest(digest.String()))
	if err != nil {
		return err
	}
	return atomicfile.Write(target, got.Manifest, 0o644)
}

func linuxArchitecture(platform *v1.Platform) string {
	if platform == nil || platform.OS != "linux" {
		return ""
	}
	return platform.Architecture
}

// checkArchitectures finds out now, and not at the site, that some hosts could not run the image.
func (p pull) checkArchitectures(root v1.Descriptor) error {
	var top struct {
		v1.IndexManifest
		Config v1.Descriptor `json:"config"`
	}
	if err := p.bundle.readBlob(root.Digest, &top); err != nil {
		return err
	}
	if root.MediaType.IsImage() {
		var platform v1.Platform
		if err := p.bundle.readBlob(top.Config.Digest, &platform); err != nil {
			return err
		}
		top.Manifests = []v1.Descriptor{{Platform: &platform}}
	}
	for _, want := range p.architectures {
		if !slices.ContainsFunc(top.Manifests, func(d v1.Descriptor) bool { return linuxArchitecture(d.Platform) == want }) {
			return fmt.Errorf("it is not built for linux/%s", want)
		}
	}
	return nil
}

// needsLogin reports whether a registry keeps an image from those who do not log in. Many log in to a public registry
// only for its rate limit.
func needsLogin(ctx context.Context, ref name.Reference, base http.RoundTripper) bool {
	ctx, cancel := context.WithTimeout(ctx, answerDeadline)
	defer cancel()
	_, refused := remote.Head(ref, remote.WithContext(ctx), remote.WithTransport(base))
	return refused != nil
}
