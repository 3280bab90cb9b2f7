package bundle

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"

	"pinion/pkg/host/download"
)

// answerDeadline bounds the wait for a registry to answer one request.
const answerDeadline = 2 * time.Minute

// Registry is a registry that keeps images under their upstream paths, as registry_host does.
type Registry struct {
	// Host is HOST[:PORT][/PREFIX].
	Host string
	// Insecure allows plain HTTP and unverified TLS.
	Insecure bool
	// Username and Password may be empty; the logins of docker and podman then apply.
	Username, Password string
}

// locate returns the image's place in the registry, or upstream where no host is set.
func (r Registry) locate(image string) (name.Reference, error) {
	ref, err := parseReference(image)
	if err != nil || r.Host == "" {
		return ref, err
	}
	if strings.Contains(r.Host, "://") {
		return nil, fmt.Errorf("registry %s must be HOST[:PORT][/PREFIX], without a scheme; --insecure allows plain HTTP", download.Redact(r.Host))
	}
	var opts []name.Option
	if r.Insecure {
		opts = append(opts, name.Insecure)
	}
	// Parsed as part of a reference, a host with no dot and no port would be taken for an account on Docker Hub.
	host, prefix, _ := strings.Cut(r.Host, "/")
	registry, err := name.NewRegistry(host, append(opts, name.StrictValidation)...)
	if err != nil {
		return nil, fmt.Errorf("the registry must be HOST[:PORT][/PREFIX], and %q is no host", download.Redact("//" + host)[2:])
	}
	repository := registry.Repo(prefix, ref.Context().RepositoryStr())
	if digest, ok := ref.(name.Digest); ok {
		return repository.Digest(digest.DigestStr()), nil
	}
	return repository.Tag(ref.Identifier()), nil
}

func (r Registry) login(repository name.Repository) (authn.Authenticator, error) {
	if r.Host != "" && r.Username != "" {
		return &authn.Basic{Username: r.Username, Password: r.Password}, nil
	}
	return authn.DefaultKeychain.Resolve(repository)
}

func (r Registry) transport(opts download.Options) (*http.Transport, error) {
	t, err := opts.Transport()
	if err != nil {
		return nil, err
	}
	t.TLSHandshakeTimeout, t.ResponseHeaderTimeout = answerDeadline, answerDeadline
	if r.Host != "" && r.Insecure {
		t.TLSClientConfig = &tls.Config{InsecureSkipVerify: true} //nolint:gosec // The user asked for it, for this one registry.
	}
	return t, nil
}
