package parts

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"time"

	"pinion/pkg/cli/bundle"
	"pinion/pkg/config/catalog"
	"pinion/pkg/host"
)

// crioArchive is a CRI-O release archive on this machine.
type crioArchive struct {
	Path, Version string
	// Size and Modified stand in for its sum in cache keys, which keeps a warm start quick.
	Size     int64
	Modified time.Time
}

var crioName = regexp.MustCompile(`^cri-o\.amd64\.v(\d+\.\d+\.\d+)\.tar\.gz$`)

// findCRIO returns nil for an empty path.
func findCRIO(archive string) (*crioArchive, error) {
	if archive == "" {
		return nil, nil
	}
	match := crioName.FindStringSubmatch(filepath.Base(archive))
	if match == nil {
		return nil, fmt.Errorf("CRIO_BUNDLE %s must keep upstream's name, which gives its version: cri-o.amd64.vX.Y.Z.tar.gz", archive)
	}
	archive, err := filepath.Abs(archive)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(archive)
	if err != nil {
		return nil, fmt.Errorf("CRIO_BUNDLE: %w", err)
	}
	return &crioArchive{Path: archive, Version: match[1], Size: info.Size(), Modified: info.ModTime().UTC()}, nil
}

// serveRuntimes puts in front of the other bundles the files that hold an OCI runtime: runc's
// release, and CRI-O's, which brings its own. Their runtimes are what wrap returns.
func (s *Set) serveRuntimes(ctx context.Context, c *cache, wrap func(context.Context) (string, error), crio *crioArchive) error {
	runc := s.RealRunc
	var err error
	if wrap != nil {
		if runc, err = wrap(ctx); err != nil {
			return fmt.Errorf("wrap runc for the lab: %w", err)
		}
	}
	sum, err := host.Checksum(runc)
	if err != nil {
		return err
	}
	steps := []*step{oneFile("runc-release", filePath(catalog.Runc, fmt.Sprint(s.Vars["runc_version"])), sum, func(w io.Writer) error {
		return copyFrom(w, runc)
	})}

	if crio == nil && s.upstreamCRIO != "" {
		if crio, err = findCRIO(s.upstreamCRIO); err != nil {
			return err
		}
	}
	if crio != nil {
		s.CRIO, s.Vars["crio_version"] = true, crio.Version
		steps = append(steps, oneFile("cri-o-release", filePath(catalog.CRIO, crio.Version), []any{crio, wrap != nil, sum}, func(w io.Writer) error {
			if wrap == nil {
				return copyFrom(w, crio.Path)
			}
			return gzipped(w, func(w io.Writer) error { return replaceRuntimes(w, crio.Path, runc) })
		}))
	}
	for _, front := range steps {
		s.BundleDirs = append([]string{c.path(front)}, s.BundleDirs...)
	}
	return c.ensure(ctx, steps...)
}

// oneFile makes a bundle of one file, whose content the recipe identifies.
func oneFile(name, file string, recipe any, write func(io.Writer) error) *step {
	return bundleStep(name, []any{file, recipe}, nil, func(w *bundle.Writer) error { return w.AddFile(file, write) })
}

// replaceRuntimes copies a CRI-O archive to w as plain tar, with the wrapper as its runc and crun.
func replaceRuntimes(w io.Writer, archive, wrapper string) error {
	f, err := os.Open(archive)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	zr, err := gzip.NewReader(f)
	if err != nil {
		return fmt.Errorf("read %s: %w", archive, err)
	}
	in, out := tar.NewReader(zr), tar.NewWriter(w)
	for {
		header, err := in.Next()
		if errors.Is(err, io.EOF) {
			return out.Close()
		}
		if err != nil {
			return fmt.Errorf("read %s: %w", archive, err)
		}
		switch path.Clean(header.Name) {
		case "cri-o/bin/runc", "cri-o/bin/crun":
			err = entry{Name: header.Name, From: wrapper}.write(out)
		default:
			if err = out.WriteHeader(header); err == nil {
				_, err = io.Copy(out, in)
			}
		}
		if err != nil {
			return fmt.Errorf("copy %s of %s: %w", header.Name, archive, err)
		}
	}
}
