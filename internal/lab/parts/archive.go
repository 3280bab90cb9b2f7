package parts

import (
	"archive/tar"
	"cmp"
	"compress/gzip"
	"io"
	"os"
	"path"
	"time"
)

// entry is one member of an archive: a file with the content of From or Text, a link, or else a directory.
type entry struct {
	Name, From, Text, Link string
	// Mode defaults to 0755.
	Mode int64
}

// writeTar writes the entries, and the directories above them, owned by root and with a fixed time,
// so that the same entries give the same bytes.
func writeTar(w io.Writer, entries []entry) error {
	tw := tar.NewWriter(w)
	written := map[string]bool{".": true}
	var add func(e entry) error
	add = func(e entry) error {
		if written[e.Name] {
			return nil
		}
		written[e.Name] = true
		if err := add(entry{Name: path.Dir(e.Name)}); err != nil {
			return err
		}
		return e.write(tw)
	}
	for _, e := range entries {
		if err := add(e); err != nil {
			return err
		}
	}
	return tw.Close()
}

func (e entry) write(tw *tar.Writer) error {
	header := &tar.Header{Name: e.Name, Mode: cmp.Or(e.Mode, 0o755), ModTime: time.Unix(0, 0)}
	switch {
	case e.From != "":
		info, err := os.Stat(e.From)
		if err != nil {
			return err
		}
		header.Size = info.Size()
	case e.Text != "":
		header.Size = int64(len(e.Text))
	case e.Link != "":
		header.Typeflag, header.Linkname = tar.TypeSymlink, e.Link
	default:
		header.Typeflag, header.Name = tar.TypeDir, e.Name+"/"
	}
	if err := tw.WriteHeader(header); err != nil {
		return err
	}
	if e.From != "" {
		return copyFrom(tw, e.From)
	}
	_, err := io.WriteString(tw, e.Text)
	return err
}

// gzipped compresses lightly: the lab's network is free and its CPU is not.
func gzipped(w io.Writer, write func(io.Writer) error) error {
	zw, err := gzip.NewWriterLevel(w, gzip.BestSpeed)
	if err != nil {
		return err
	}
	if err := write(zw); err != nil {
		return err
	}
	return zw.Close()
}

func copyFrom(w io.Writer, path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	_, err = io.Copy(w, f)
	return err
}
