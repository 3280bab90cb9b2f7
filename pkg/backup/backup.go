// Package backup is the file in which a cluster's keys and etcd snapshot lie on the controller.
package backup

import (
	"archive/tar"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"pinion/pkg/kubeadm"
)

const (
	format       = 1
	aboutName    = "backup.json"
	snapshotName = "etcd.db.gz"
	keyPrefix    = "keys"
	// MaxSnapshot is the largest gzipped snapshot that fits in a module's input.
	MaxSnapshot = 90 << 20
)

// Backup is a secret: it holds the cluster's CA keys and every Secret.
type Backup struct {
	Taken    time.Time    `json:"taken"`
	Keys     kubeadm.Keys `json:"keys,omitempty"`
	Snapshot []byte       `json:"snapshot,omitempty"`
}

type about struct {
	Format int       `json:"format"`
	Taken  time.Time `json:"taken"`
}

// Pack returns a plain tar file, so that an operator can also restore from it by hand.
func (b Backup) Pack() ([]byte, error) {
	header, err := json.Marshal(about{Format: format, Taken: b.Taken})
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{aboutName: header, snapshotName: b.Snapshot}
	for path, data := range b.Keys {
		files[keyPrefix+path] = data
	}
	var out bytes.Buffer
	archive := tar.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err := archive.WriteHeader(&tar.Header{Name: name, Mode: 0o600, Size: int64(len(files[name])), ModTime: b.Taken}); err != nil {
			return nil, err
		}
		if _, err := archive.Write(files[name]); err != nil {
			return nil, err
		}
	}
	err = archive.Close()
	return out.Bytes(), err
}

// Unpack reads what Pack wrote.
func Unpack(packed []byte) (Backup, error) {
	b, header := Backup{Keys: kubeadm.Keys{}}, about{}
	for archive := tar.NewReader(bytes.NewReader(packed)); ; {
		entry, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return b, fmt.Errorf("it is not a whole backup: %w", err)
		}
		data, err := io.ReadAll(archive)
		switch path, isKey := strings.CutPrefix(entry.Name, keyPrefix); {
		case err != nil:
		case isKey:
			b.Keys[path] = data
		case entry.Name == snapshotName:
			b.Snapshot = data
		case entry.Name == aboutName:
			err = json.Unmarshal(data, &header)
		}
		if err != nil {
			return b, fmt.Errorf("it is not a whole backup: %w", err)
		}
	}
	if b.Taken = header.Taken; header.Format > format {
		return b, fmt.Errorf("it has format %d, from a later Pinion", header.Format)
	}
	if header.Format == 0 || len(b.Snapshot) == 0 || b.Keys[kubeadm.CAFile] == nil {
		return b, errors.New("it is not a whole backup: it lacks its description, its snapshot or its keys")
	}
	return b, nil
}
