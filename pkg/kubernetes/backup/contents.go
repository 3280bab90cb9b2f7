package backup

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"unique"

	"pinion/pkg/kubernetes/identity"

	"github.com/klauspost/compress/gzip"
	"go.etcd.io/bbolt"
	"golang.org/x/sys/unix"
	"google.golang.org/protobuf/encoding/protowire"
)

// Contents is what a snapshot holds, as far as a restore must know it beforehand.
type Contents struct {
	// Size and Sum are those of the snapshot once it is unzipped.
	Size int64  `json:"size"`
	Sum  string `json:"sum"`
	// Revision is the one that etcdutl adds its bump to.
	Revision int64    `json:"revision"`
	Nodes    []string `json:"nodes"`
	// DaemonSets has each as NAMESPACE/NAME.
	DaemonSets []string `json:"daemon_sets,omitempty"`
	// KeyUse counts the objects that each encryption key opens, by provider:name. Secrets in plain text count as identity.
	KeyUse map[string]int `json:"key_use"`
	// Config has some keys of kubeadm's ClusterConfiguration. It is empty where ConfigMaps are encrypted.
	Config map[string]string `json:"config"`

	// clusterID is that of the CA which the cluster publishes, and samples has the last object that each secretbox key wrote.
	clusterID string
	samples   map[string][]byte
}

// Unzip writes out a gzipped snapshot, and checks it against the SHA-256 sum with which etcd ended it.
func Unzip(out *os.File, zipped io.Reader) (size int64, sum string, err error) {
	unzipped, err := gzip.NewReader(zipped)
	if err == nil {
		size, err = io.Copy(out, unzipped)
	}
	if err != nil {
		return 0, "", fmt.Errorf("unpacking the etcd snapshot: %w", err)
	}
	hash, stated := sha256.New(), make([]byte, sha256.Size)
	if size > sha256.Size {
		_, err = io.Copy(hash, io.NewSectionReader(out, 0, size-sha256.Size))
		_, readErr := out.ReadAt(stated, size-sha256.Size)
		err = errors.Join(err, readErr)
	}
	if err == nil && !bytes.Equal(stated, hash.Sum(nil)) {
		err = errors.New("the etcd snapshot is damaged: it does not end with its own checksum")
	}
	return size, hex.EncodeToString(stated), err
}

// Inspect reads a gzipped snapshot through a file in scratch. That file has no name, so that not even a kill leaves it.
func Inspect(zipped io.Reader, scratch string) (c Contents, err error) {
	file, err := os.CreateTemp(scratch, "etcd")
	if err != nil {
		return c, err
	}
	defer func() { _ = file.Close() }()
	if err := os.Remove(file.Name()); err != nil {
		return c, err
	}
	if c.Size, c.Sum, err = Unzip(file, zipped); err != nil {
		return c, err
	}
	// Only an object's last revision counts: older ones may be from before a key was retired.
	seed, keyOf, nodes := maphash.MakeSeed(), map[uint64]unique.Handle[string]{}, map[string]bool{}
	daemonSets := map[string]bool{}
	c.samples = map[string][]byte{}
	err = eachRevision(file, func(revision int64, key, value []byte) {
		c.Revision = revision
		if id := KeyThatOpens(key, value); id != "" {
			if keyOf[maphash.Bytes(seed, key)] = unique.Make(id); strings.HasPrefix(id, "secretbox:") {
				c.samples[id] = append(c.samples[id][:0], value...)
			}
		} else {
			delete(keyOf, maphash.Bytes(seed, key))
		}
		note(nodes, "/registry/minions/", key, value)
		note(daemonSets, "/registry/daemonsets/", key, value)
		switch string(key) {
		case "/registry/configmaps/kube-system/kube-root-ca.crt":
			c.clusterID = identity.ClusterID(append(bytes.Clone(certificateText.Find(value)), '\n'))
		case "/registry/configmaps/kube-system/kubeadm-config":
			c.Config = map[string]string{}
			for _, match := range configLine.FindAllSubmatch(value, -1) {
				c.Config[string(match[1])] = string(match[2])
			}
		}
	})
	if err != nil {
		return c, fmt.Errorf("reading the etcd snapshot: %w", err)
	}
	c.Nodes, c.DaemonSets, c.KeyUse = slices.Sorted(maps.Keys(nodes)), slices.Sorted(maps.Keys(daemonSets)), map[string]int{}
	for _, id := range keyOf {
		c.KeyUse[id.Value()]++
	}
	return c, nil
}

// note follows the names under a prefix through their writes and deletions.
func note(names map[string]bool, prefix string, key, value []byte) {
	if name, found := bytes.CutPrefix(key, []byte(prefix)); found && value == nil {
		delete(names, string(name))
	} else if found {
		names[string(name)] = true
	}
}

// KubeVersion is the one that the cluster ran, or "".
func (c Contents) KubeVersion() string { return strings.TrimPrefix(c.Config["kubernetesVersion"], "v") }

var certificateText = regexp.MustCompile(`(?s)-----BEGIN CERTIFICATE-----.*?-----END CERTIFICATE-----`)

var configLine = regexp.MustCompile(`(?m)^ *(kubernetesVersion|podSubnet|serviceSubnet|dnsDomain): (\S+)$`)

// recordsPerMapping keeps memory low: each page that bbolt touches stays in this process until the file is unmapped.
const recordsPerMapping = 32

// eachRevision visits every stored write, oldest first. A deletion has no value.
func eachRevision(file *os.File, visit func(revision int64, key, value []byte)) error {
	options := &bbolt.Options{ReadOnly: true, OpenFile: func(string, int, os.FileMode) (*os.File, error) {
		fd, err := unix.Dup(int(file.Fd()))
		return os.NewFile(uintptr(fd), file.Name()), err
	}}
	for next := []byte{0}; next != nil; {
		db, err := bbolt.Open(file.Name(), 0o600, options)
		if err != nil {
			return err
		}
		err = db.View(func(tx *bbolt.Tx) error {
			bucket := tx.Bucket([]byte("key"))
			if bucket == nil {
				return errors.New("it holds no keys")
			}
			cursor := bucket.Cursor()
			revision, record := cursor.Seek(next)
			for n := 0; n < recordsPerMapping && len(revision) >= 8; n++ {
				key, value := decodeKeyValue(record)
				visit(int64(binary.BigEndian.Uint64(revision)), key, value)
				revision, record = cursor.Next()
			}
			if next = nil; len(revision) >= 8 {
				next = bytes.Clone(revision)
			}
			return nil
		})
		if err := errors.Join(err, db.Close()); err != nil {
			return err
		}
	}
	return nil
}

// decodeKeyValue reads fields 1 and 5 of etcd's KeyValue message, and copies neither.
func decodeKeyValue(record []byte) (key, value []byte) {
	for len(record) > 0 {
		number, _, length := protowire.ConsumeField(record)
		if length < 0 {
			break
		}
		switch number {
		case 1:
			key, _ = protowire.ConsumeBytes(record[1:])
		case 5:
			value, _ = protowire.ConsumeBytes(record[1:])
		}
		record = record[length:]
	}
	return key, value
}
