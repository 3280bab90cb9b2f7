// Package source gets an add-on's chart or manifests: from upstream, from a mirror, or from the controller's disk.
package source

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"helm.sh/helm/v4/pkg/registry"
	"sigs.k8s.io/yaml"

	"pinion/pkg/addon"
	"pinion/pkg/config/catalog"
	"pinion/pkg/host/download"
)

// Fetcher downloads as one host would.
type Fetcher struct {
	// Site has the mirrors, the inventory's sums and the login at registry_host.
	Site    catalog.Node
	Options download.Options
}

// Path is ORIGINAL-HOST/ORIGINAL-PATH: the place of an add-on's file in a bundle, and its key in file_checksums.
// It is empty for one that needs no download.
func Path(s addon.Source) string {
	switch address, _ := url.Parse(cmp.Or(s.Repository, s.Address)); { // The settings have checked it.
	case s.Component != "":
		return catalog.File{Component: s.Component, Version: s.Version}.Path()
	case s.Address == "" || address == nil:
		return ""
	case s.Repository != "":
		return path.Join(address.Host, address.Path, s.Address+"-"+s.Version+".tgz")
	case address.Scheme == registry.OCIScheme:
		return path.Join(address.Host, address.Path+"-"+s.Version+".tgz")
	default:
		return path.Join(address.Host, address.Path)
	}
}

// Fetch returns the add-on's file, which is nil where it has none to download. A sum, or else HTTPS, vouches for it.
func (f Fetcher) Fetch(ctx context.Context, s addon.Source) ([]byte, error) {
	file := Path(s)
	sum := cmp.Or(s.SHA256, f.Site.FileChecksums[file])
	switch {
	case file == "":
		return nil, nil
	case s.Component != "":
		return f.fromCatalog(ctx, s)
	case f.Site.FilesRepo != "" && f.Site.FileChecksums[file] != "":
		return download.Read(ctx, f.Site.FilesRepo+"/"+file, sum, f.Options)
	case strings.HasPrefix(s.Address, registry.OCIScheme+"://"):
		return f.fromRegistry(s, sum)
	case s.Repository == "":
		return download.Read(ctx, withLogin(s.Address, s), sum, f.Options)
	}
	index := withLogin(s.Repository, s)
	address, listed, err := f.lookUp(ctx, index, sum != "", func(e entry) bool {
		return e.Name == s.Address && strings.TrimPrefix(e.Version, "v") == strings.TrimPrefix(s.Version, "v")
	})
	if err != nil {
		return nil, fmt.Errorf("looking for %s %s: %w", s.Address, s.Version, err)
	}
	return download.Read(ctx, address, cmp.Or(sum, listed), f.Options)
}

func (f Fetcher) fromCatalog(ctx context.Context, s addon.Source) (data []byte, err error) {
	file := f.Site.FileAt(s.Component, s.Version, catalog.NoArch)
	if index := catalog.Named(s.Component).Index; file.SHA256 == "" && index != "" {
		_, file.SHA256, err = f.lookUp(ctx, index, false, func(e entry) bool { return path.Base(e.URLs[0]) == path.Base(file.Path()) })
	}
	if err == nil {
		data, err = download.Read(ctx, file.URL, file.SHA256, f.Options)
	}
	if err != nil && file.SHA256 == "" {
		return nil, fmt.Errorf("%w\nWith no way to upstream, give the file's SHA-256 sum in file_checksums under %s, as pinion bundle prints it", err, file.Path())
	}
	return data, err
}

// entry is a chart in a repository's index.
type entry struct {
	Name, Version, Digest string
	URLs                  []string
}

// lookUp returns a chart's address and sum. The index may come over plain HTTP only where the sum is known without it.
func (f Fetcher) lookUp(ctx context.Context, repository string, sumKnown bool, wanted func(entry) bool) (address, sum string, err error) {
	base, err := url.Parse(repository + "/index.yaml")
	if err != nil {
		return "", "", errors.New("the repository's address does not parse")
	}
	unchecked := ""
	if sumKnown {
		unchecked = download.AnySum
	}
	text, err := download.Read(ctx, base.String(), unchecked, f.Options)
	if err != nil {
		return "", "", err
	}
	var index struct{ Entries map[string][]entry }
	if err := yaml.Unmarshal(text, &index); err != nil {
		return "", "", fmt.Errorf("%s is no index of charts: %w", base.Redacted(), err)
	}
	for _, e := range slices.Concat(slices.Collect(maps.Values(index.Entries))...) {
		if len(e.URLs) > 0 && wanted(e) {
			found, err := base.Parse(e.URLs[0])
			if err != nil {
				return "", "", err
			}
			// The login never goes to another server.
			if found.Scheme == base.Scheme && found.Host == base.Host {
				found.User = base.User
			}
			return found.String(), strings.TrimPrefix(e.Digest, "sha256:"), nil
		}
	}
	return "", "", fmt.Errorf("%s does not list that version", base.Redacted())
}

func withLogin(address string, s addon.Source) string {
	parsed, err := url.Parse(address)
	if err != nil || s.Username == "" {
		return address
	}
	parsed.User = url.UserPassword(s.Username, s.Password)
	return parsed.String()
}

func (f Fetcher) fromRegistry(s addon.Source, sum string) ([]byte, error) {
	transport, err := f.Options.Transport()
	if err != nil {
		return nil, err
	}
	defer transport.CloseIdleConnections()
	reference := strings.TrimPrefix(s.Address, registry.OCIScheme+"://")
	isSites := catalog.RegistryOf(reference) == catalog.RegistryOf(f.Site.RegistryHost)
	if isSites && s.Username == "" {
		s.Username, s.Password = f.Site.RegistryUsername, f.Site.RegistryPassword
	}
	pull := func(options ...registry.ClientOption) (*registry.PullResult, error) {
		client, err := registry.NewClient(append(options, registry.ClientOptBasicAuth(s.Username, s.Password),
			registry.ClientOptHTTPClient(&http.Client{Transport: transport, Timeout: 2 * time.Minute}))...)
		if err != nil {
			return nil, err
		}
		return client.Pull(reference + ":" + s.Version)
	}
	insecure := isSites && f.Site.RegistryInsecure
	if insecure {
		transport.TLSClientConfig = &tls.Config{InsecureSkipVerify: true} //nolint:gosec // The inventory asks for it, for this one registry.
	}
	pulled, err := pull()
	if insecure && errors.Is(err, http.ErrSchemeMismatch) {
		pulled, err = pull(registry.ClientOptPlainHTTP())
	}
	if err != nil {
		return nil, fmt.Errorf("pulling %s:%s: %w", reference, s.Version, err)
	}
	if got := fmt.Sprintf("%x", sha256.Sum256(pulled.Chart.Data)); sum != "" && got != sum {
		return nil, fmt.Errorf("pulling %s:%s: %w", reference, s.Version, download.ChecksumError{Want: sum, Got: got})
	}
	return pulled.Chart.Data, nil
}
