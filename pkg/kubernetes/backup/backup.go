// Package backup is the file in which a cluster's keys and etcd snapshot lie on the controller.
// A snapshot may have 8 GiB, so nothing here holds one in memory.
package backup

import (
	"archive/tar"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"pinion/pkg/kubernetes/identity"
	"pinion/pkg/kubernetes/kubeadm"
)

const (
	format       = 1
	aboutName    = "backup.json"
	snapshotName = "etcd.db.gz"
	keyPrefix    = "keys"
	maxKeyFile   = 1 << 20
)

// The names under which the two large files travel between a host and the controller.
const (
	SnapshotTransfer = "snapshot"
	FileTransfer     = "backup"
)

// Backup is all of a backup but the snapshot itself. It is a secret: it holds the cluster's CA keys.
type Backup struct {
	Taken time.Time    `json:"taken"`
	Keys  kubeadm.Keys `json:"keys,omitempty"`
	// Renews is true where a timer renewed the cluster's certificates.
	Renews bool `json:"renews,omitempty"`
	// Contents is not in the file. Inspect reads it from the snapshot.
	Contents Contents `json:"contents"`
	// Loaded is the controller's time when it read the file for a restore.
	Loaded time.Time `json:"loaded"`
}

// Point is the time that a restore has taken a cluster back to, and the etcd revision from which it goes on.
type Point struct {
	Taken    time.Time `json:"taken"`
	Revision int64     `json:"revision"`
}

type about struct {
	Format int       `json:"format"`
	Taken  time.Time `json:"taken"`
	Renews bool      `json:"renews,omitempty"`
}

// Pack writes a plain tar file, so that an operator can also restore from it by hand.
func (b Backup) Pack(out io.Writer, zipped *io.SectionReader) error {
	header, err := json.Marshal(about{Format: format, Taken: b.Taken, Renews: b.Renews})
	if err != nil {
		return err
	}
	section := func(data []byte) *io.SectionReader {
		return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
	}
	files := map[string]*io.SectionReader{aboutName: section(header), snapshotName: io.NewSectionReader(zipped, 0, zipped.Size())}
	for path, data := range b.Keys {
		files[keyPrefix+path] = section(data)
	}
	archive := tar.NewWriter(out)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err := archive.WriteHeader(&tar.Header{Name: name, Mode: 0o600, Size: files[name].Size(), ModTime: b.Taken}); err != nil {
			return err
		}
		if _, err := io.Copy(archive, files[name]); err != nil {
			return err
		}
	}
	return archive.Close()
}

// Read reads what Pack wrote, and seeks past the gzipped snapshot, which use may read. Of two entries with one name the
// later counts, as it does for tar, so that an operator can add to a backup with tar --append.
func Read(name string, use func(b Backup, zipped io.Reader) error) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	b := Backup{Keys: kubeadm.Keys{}}
	var zipped *io.SectionReader
	var header about
	for archive := tar.NewReader(file); ; {
		entry, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return fmt.Errorf("it is not a whole backup: %w", err)
		}
		switch name := path.Clean(entry.Name); {
		case entry.Typeflag != tar.TypeReg:
		case strings.HasPrefix(name, keyPrefix+"/"):
			b.Keys[strings.TrimPrefix(name, keyPrefix)], err = io.ReadAll(io.LimitReader(archive, maxKeyFile))
		case name == snapshotName:
			var offset int64
			offset, err = file.Seek(0, io.SeekCurrent)
			zipped = io.NewSectionReader(file, offset, entry.Size)
		case name == aboutName:
			err = json.NewDecoder(archive).Decode(&header)
		}
		if err != nil {
			return fmt.Errorf("it is not a whole backup: %w", err)
		}
	}
	if b.Taken, b.Renews = header.Taken, header.Renews; header.Format > format {
		return fmt.Errorf("it has format %d, from a later Pinion", header.Format)
	}
	if header.Format == 0 || zipped == nil {
		return errors.New("it is not a whole backup: it lacks its description or its snapshot")
	}
	if err := b.Keys.Check(); err != nil {
		return fmt.Errorf("it is not a whole backup: %w", err)
	}
	return use(b, zipped)
}

// CA returns the CA certificate of the cluster that a backup is of, as PEM. It does not read the snapshot.
func CA(path string) (ca []byte, err error) {
	err = Read(path, func(b Backup, _ io.Reader) error {
		if ca = b.Keys[kubeadm.CAFile]; identity.FirstCertificate(ca) == nil {
			return errors.New("its ca.crt holds no certificate, so nothing shows which cluster it is of")
		}
		return nil
	})
	return ca, err
}

// Load reads a backup from end to end, and refuses one that could not be restored. It needs room for the snapshot in scratch.
func Load(path, scratch string) (loaded Backup, err error) {
	err = Read(path, func(b Backup, zipped io.Reader) (err error) {
		b.Contents, err = Inspect(zipped, scratch)
		b.Loaded = time.Now()
		loaded = b
		return cmp.Or(err, b.CheckEncryption())
	})
	return loaded, err
}
