// Package install puts upstream's release files on a host, and remembers which version each program came from.
package install

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"pinion/pkg/base/names"
	"pinion/pkg/base/parallel"
	"pinion/pkg/base/problem"
	"pinion/pkg/config/catalog"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/host/download"
)

const downloadDir = names.StateDir + "/downloads"

// receipt is stored once all of a component's programs are in place.
type receipt struct {
	Version string           `json:"version"`
	SHA256  string           `json:"sha256"`
	Sizes   map[string]int64 `json:"sizes"`
}

func readReceipt(h *host.Host, component string) (r receipt) {
	_, _ = h.LoadState("installed/"+component, &r) // Without a readable receipt the component is installed again.
	return r
}

// Version returns the installed version of a component, or "".
func Version(h *host.Host, component string) string { return readReceipt(h, component).Version }

// Current reports whether all of a file's programs are in place, and executable.
func Current(h *host.Host, file catalog.Download) bool {
	r := readReceipt(h, file.Component)
	for path, size := range r.Sizes {
		if info, err := os.Stat(h.Path(path)); err != nil || info.Size() != size || info.Mode()&0o100 == 0 {
			return false
		}
	}
	return r.SHA256 == file.SHA256 && r.Version == file.Version
}

// Fetch downloads files, side by side, to where Unpack finds them. The error names the variable to look at.
func Fetch(h *host.Host, s settings.Host, files []catalog.Download) error {
	if h.Log.Check || len(files) == 0 {
		return nil
	}
	opts, err := Options(h, s)
	if err != nil {
		return err
	}
	return parallel.Each(h.Ctx, parallel.All, files, func(ctx context.Context, file catalog.Download) error {
		return explain(s, file, download.Fetch(ctx, file.URL, file.SHA256, h.Path(filepath.Join(downloadDir, file.SHA256)), opts))
	})
}

// Options says how a host reaches servers: its proxies and private authorities.
func Options(h *host.Host, s settings.Host) (download.Options, error) {
	opts := download.Options{HTTPProxy: s.HTTPProxy, HTTPSProxy: s.HTTPSProxy, NoProxy: s.NoProxy}
	for variable, path := range map[string]string{"download_ca_file": s.DownloadCAFile, "https_proxy_cert_file": s.HTTPSProxyCertFile} {
		if path == "" {
			continue
		}
		pem, err := h.ReadFile(path)
		if err != nil {
			return opts, problem.List{{Host: s.Name, Variable: variable, Message: err.Error(), Fix: "name a PEM file on the host"}}
		}
		opts.CA = append(append(opts.CA, pem...), '\n')
	}
	return opts, nil
}

func explain(s settings.Host, file catalog.Download, err error) error {
	if err == nil {
		return nil
	}
	p := problem.Problem{Host: s.Name, Variable: "files_repo", Message: err.Error(),
		Fix: "make that address reachable from the host, or set files_repo to a mirror that has the file"}
	switch {
	case errors.As(err, &download.ChecksumError{}):
		p.Fix = "put upstream's file on the mirror"
		if file.Overridden {
			p.Variable, p.Fix = "file_checksums", "correct the sum that the inventory gives for "+file.String()+", or the file on the mirror"
		}
	case errors.As(err, new(x509.UnknownAuthorityError)):
		p.Variable, p.Fix = "download_ca_file", "name the server's CA here, or a proxy's in https_proxy_cert_file. For a public server, install ca-certificates"
	case errors.As(err, new(*os.PathError)):
		p.Variable, p.Fix = "", "make "+downloadDir+" writable, with room for the file"
	}
	return problem.List{p}
}

// Unpack installs a fetched file's programs, each one atomically.
func Unpack(h *host.Host, file catalog.Download) error {
	h = h.As(Owner(file.Component))
	if h.Log.Check {
		h.Log.Diff(file.Component, Version(h, file.Component)+"\n", file.Version+"\n")
		return nil
	}
	source := h.Path(filepath.Join(downloadDir, file.SHA256))
	paths, err := extract(h, catalog.Named(file.Component), file.Version, source)
	if err != nil {
		return fmt.Errorf("installing %s: %w", file, err)
	}
	r := receipt{Version: file.Version, SHA256: file.SHA256, Sizes: map[string]int64{}}
	for _, path := range paths {
		info, err := os.Stat(h.Path(path))
		if err != nil {
			return err
		}
		r.Sizes[path] = info.Size()
	}
	if err := h.SaveState("installed/"+file.Component, r); err != nil {
		return err
	}
	return os.Remove(source)
}

// UnpackAll is Unpack for several files, side by side.
func UnpackAll(h *host.Host, files []catalog.Download) error {
	return parallel.Each(h.Ctx, parallel.All, files, func(_ context.Context, file catalog.Download) error { return Unpack(h, file) })
}

// Owner is the ledger owner of a component's programs.
func Owner(component string) string { return "program-" + component }

// Remove takes a component's programs away, and puts back any that they replaced.
func Remove(h *host.Host, component string) error {
	if _, err := h.As(Owner(component)).Undo(); err != nil {
		return err
	}
	return h.DropState("installed/" + component)
}
