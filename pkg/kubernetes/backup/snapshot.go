package backup

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/crypto/nacl/secretbox"

	"pinion/pkg/base/atomicfile"
	"pinion/pkg/base/problem"
	"pinion/pkg/kubernetes/identity"
	"pinion/pkg/kubernetes/kubeadm"
)

// IsSnapshot tells a gzipped snapshot, which holds no keys, from a backup.
func IsSnapshot(path string) bool {
	return readSnapshot(path, func(*io.SectionReader, time.Time) error { return nil }) == nil
}

func readSnapshot(path string, use func(zipped *io.SectionReader, taken time.Time) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	header, err := gzip.NewReader(file)
	if err != nil {
		return err
	}
	taken := header.ModTime
	if taken.Unix() <= 0 {
		taken = info.ModTime()
	}
	return use(io.NewSectionReader(file, 0, info.Size()), taken.UTC())
}

// Identify returns the id of the cluster that a backup or a snapshot is of. A snapshot is unzipped in scratch for it, and
// with whole so is a backup's. Only then has b its contents. A snapshot does not show Renews, and is taken to.
func Identify(path, scratch string, whole bool) (id string, b Backup, err error) {
	if !IsSnapshot(path) {
		ca, err := CA(path)
		if err == nil && whole {
			b, err = Load(path, scratch)
		}
		return identity.ClusterID(ca), b, err
	}
	err = readSnapshot(path, func(zipped *io.SectionReader, _ time.Time) (err error) {
		if b.Contents, err = Inspect(zipped, scratch); err == nil && b.Contents.clusterID == "" {
			return errors.New("the snapshot holds no readable CA certificate, so nothing shows which cluster it is of")
		}
		return err
	})
	b.Renews = true
	return b.Contents.clusterID, b, err
}

// KeysOf returns a backup's.
func KeysOf(path string) (keys kubeadm.Keys, err error) {
	err = Read(path, func(b Backup, _ io.Reader) error {
		keys = b.Keys
		return nil
	})
	return keys, err
}

// Assemble makes a backup at out from a snapshot, once the keys are seen to be those that it needs.
func Assemble(snapshot string, keys kubeadm.Keys, out, scratch string) (b Backup, err error) {
	err = readSnapshot(snapshot, func(zipped *io.SectionReader, taken time.Time) (err error) {
		b = Backup{Taken: taken, Keys: keys, Loaded: time.Now()}
		if b.Contents, err = Inspect(zipped, scratch); err != nil {
			return err
		}
		if err := b.checkKeysFit(); err != nil {
			return err
		}
		return atomicfile.Stream(out, 0o600, func(w io.Writer) error { return b.Pack(w, zipped) })
	})
	return b, err
}

func (b Backup) checkKeysFit() error {
	var problems problem.List
	const fix = "name a backup of that cluster which is no older than the snapshot's keys"
	if have := identity.ClusterID(b.Keys[kubeadm.CAFile]); have != b.Contents.clusterID {
		problems.Add("backup_keys_file", fix, "the keys are those of the cluster %s, and the snapshot is of %s", have, b.Contents.clusterID)
		return problems
	}
	ring, err := keyring(b.Keys[kubeadm.EncryptionKey])
	if err != nil {
		return fmt.Errorf("%s: %w", kubeadm.EncryptionKey, err)
	}
	for _, id := range slices.Sorted(maps.Keys(b.Contents.KeyUse)) {
		sample := b.Contents.samples[id]
		if id != plainText && !slices.ContainsFunc(ring[id], func(secret string) bool { return sample == nil || opens(secret, sample) }) {
			problems.Add("backup_keys_file", fix, "no key opens the %d objects that the snapshot has under %s", b.Contents.KeyUse[id], id)
		}
	}
	return problems.Err()
}

// opens tries a key on what the API server has stored with secretbox: its prefix, a nonce, and the box.
func opens(secret string, stored []byte) bool {
	key, _ := base64.StdEncoding.DecodeString(secret) // A damaged one has another length.
	parts := bytes.SplitN(stored, []byte(":"), 6)
	sealed := parts[len(parts)-1]
	if len(key) != 32 || len(sealed) < 24 {
		return false
	}
	_, opened := secretbox.Open(nil, sealed[24:], (*[24]byte)(sealed), (*[32]byte)(key))
	return opened
}
