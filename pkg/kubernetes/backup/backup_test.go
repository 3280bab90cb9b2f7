package backup

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"go.etcd.io/bbolt"
	"google.golang.org/protobuf/encoding/protowire"

	"pinion/pkg/config/settings"
	"pinion/pkg/kubernetes/kubeadm"
)

const encryptionEntry = "keys/etc/kubernetes/pinion/encryption.yaml"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// snapshotOf stores writes as etcd does, from revision 2 on. Each is key=value, or a key alone for its deletion.
func snapshotOf(t *testing.T, writes ...string) []byte {
	t.Helper()
	path := filepath.Join(t.TempDir(), "db")
	db, err := bbolt.Open(path, 0o600, &bbolt.Options{NoSync: true})
	must(t, err)
	must(t, errors.Join(db.Update(func(tx *bbolt.Tx) error {
		bucket, err := tx.CreateBucket([]byte("key"))
		must(t, err)
		for i, write := range writes {
			key, value, isPut := strings.Cut(write, "=")
			revision := append(binary.BigEndian.AppendUint64(nil, uint64(i+2)), "_\x00\x00\x00\x00\x00\x00\x00\x00"...)
			record := protowire.AppendString(protowire.AppendTag(nil, 1, protowire.BytesType), key)
			if isPut {
				record = protowire.AppendVarint(protowire.AppendTag(record, 3, protowire.VarintType), uint64(i+2))
				record = protowire.AppendString(protowire.AppendTag(record, 5, protowire.BytesType), value)
			} else {
				revision = append(revision, 't')
			}
			must(t, bucket.Put(revision, record))
		}
		return nil
	}), db.Close()))
	data, err := os.ReadFile(path)
	must(t, err)
	sum := sha256.Sum256(data)
	return append(data, sum[:]...)
}

func zip(t *testing.T, data []byte) string {
	t.Helper()
	var out bytes.Buffer
	zipper := gzip.NewWriter(&out)
	_, err := zipper.Write(data)
	must(t, errors.Join(err, zipper.Close()))
	return out.String()
}

func encryption(name, secret string) string {
	return fmt.Sprintf("resources: [{resources: [secrets], providers: [{secretbox: {keys: [{name: %s, secret: %s}]}}, {identity: {}}]}]", name, secret)
}

// format1 spells out the entries of a backup as every release has written them.
func format1(t *testing.T, writes ...string) map[string]string {
	t.Helper()
	entries := map[string]string{"backup.json": `{"format":1,"taken":"2001-09-09T01:46:40Z"}`, "etcd.db.gz": zip(t, snapshotOf(t, writes...)),
		encryptionEntry: encryption("key1", "one")}
	for _, name := range strings.Fields("ca.crt ca.key sa.pub sa.key front-proxy-ca.crt front-proxy-ca.key etcd/ca.crt etcd/ca.key") {
		entries["keys/etc/kubernetes/pki/"+name] = "the " + name
	}
	return entries
}

func archive(t *testing.T, entries map[string]string) []byte {
	t.Helper()
	var out bytes.Buffer
	writer := tar.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		must(t, writer.WriteHeader(&tar.Header{Name: name, Mode: 0o600, Size: int64(len(entries[name])), ModTime: time.Unix(1e9, 0)}))
		_, err := io.WriteString(writer, entries[name])
		must(t, err)
	}
	must(t, writer.Close())
	return out.Bytes()
}

func load(t *testing.T, packed []byte) (Backup, error) {
	t.Helper()
	path, scratch := filepath.Join(t.TempDir(), "backup.tar"), t.TempDir()
	must(t, os.WriteFile(path, packed, 0o600))
	b, err := Load(path, scratch)
	if left, _ := os.ReadDir(scratch); len(left) > 0 {
		t.Errorf("%v stays behind", left)
	}
	return b, err
}

// The plan tells by this certificate whether a backup is the hosts' own, so one without it would pass for any cluster's.
func TestABackupWithoutACertificateOfItsCAIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "backup.tar")
	must(t, os.WriteFile(path, archive(t, format1(t)), 0o600))
	if _, err := CA(path); err == nil || !strings.Contains(err.Error(), "holds no certificate") {
		t.Errorf("got %v", err)
	}
}

func TestFormat1IsReadAndWritten(t *testing.T) {
	writes := []string{"/registry/minions/w1=node", "/registry/minions/gone=node", "/registry/secrets/a/b=k8s:enc:aescbc:v1:retired:x"}
	for i := range 3 * recordsPerMapping {
		writes = append(writes, fmt.Sprintf("/registry/secrets/many/%d=k8s:enc:secretbox:v1:key1:x:y", i))
	}
	writes = append(writes, "/registry/secrets/a/b=k8s\x00plain", "/registry/secrets/many/0", "/registry/minions/gone",
		"/registry/configmaps/kube-system/kubeadm-config=k8s\x00\nkubernetesVersion: v1.34.1\nnetworking:\n  podSubnet: 10.1.0.0/16\n")
	entries := format1(t, writes...)
	b, err := load(t, archive(t, entries))
	must(t, err)
	want := Contents{Size: b.Contents.Size, Sum: b.Contents.Sum, Revision: int64(len(writes) + 1), Nodes: []string{"w1"},
		KeyUse: map[string]int{"identity": 1, "secretbox:key1": 3*recordsPerMapping - 1},
		Config: map[string]string{"kubernetesVersion": "v1.34.1", "podSubnet": "10.1.0.0/16"}}
	if diff := cmp.Diff(want, b.Contents, cmpopts.IgnoreUnexported(Contents{})); diff != "" || b.Taken.Unix() != 1e9 || string(b.Keys[kubeadm.CAFile]) != "the ca.crt" {
		t.Errorf("taken at %s, with the CA %q:\n%s", b.Taken, b.Keys[kubeadm.CAFile], diff)
	}
	var again bytes.Buffer
	zipped := strings.NewReader(entries["etcd.db.gz"])
	if must(t, b.Pack(&again, io.NewSectionReader(zipped, 0, zipped.Size()))); !bytes.Equal(again.Bytes(), archive(t, entries)) {
		t.Error("Pack writes another file")
	}
}

func TestABackupThatCouldNotBeRestoredIsRefused(t *testing.T) {
	whole := format1(t, "/registry/secrets/a/b=k8s:enc:secretbox:v1:key1:x")
	with := func(name, content string) []byte {
		entries := maps.Clone(whole)
		if entries[name] = content; content == "" {
			delete(entries, name)
		}
		return archive(t, entries)
	}
	flipped := snapshotOf(t, "a=b")
	flipped[len(flipped)/2]++
	for _, c := range []struct {
		packed []byte
		want   string
	}{
		{nil, "not a whole backup"},
		{archive(t, whole)[:1600], "not a whole backup"},
		{with("backup.json", `{"format":2}`), "from a later Pinion"},
		{with("etcd.db.gz", zip(t, flipped)), "the etcd snapshot is damaged"},
		{with("keys/etc/kubernetes/pki/sa.key", ""), "it lacks /etc/kubernetes/pki/sa.key"},
		{with(encryptionEntry, ""), "lacks the encryption key secretbox:key1"},
		{with(encryptionEntry, encryption("key2", "two")), "lacks the encryption key secretbox:key1"},
	} {
		if _, err := load(t, c.packed); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestAKeyThatWasReplacedSinceTheBackupIsMissed(t *testing.T) {
	b, err := load(t, archive(t, format1(t, "/registry/secrets/a/b=k8s:enc:secretbox:v1:key1:x")))
	must(t, err)
	for config, missed := range map[string]bool{encryption("key1", "one"): false, encryption("key1", "two"): true, encryption("key2", "one"): true} {
		if missing, err := b.KeysMissingFrom([]byte(config)); err != nil || (len(missing) > 0) != missed {
			t.Errorf("%s lacks %v (%v)", config, missing, err)
		}
	}
}

func TestANewControlPlaneMustFitTheBackup(t *testing.T) {
	s := settings.Defaults()
	s.KubeVersion = "1.34.1"
	for variable, c := range map[string]Contents{
		"kube_pods_subnet":         {Config: map[string]string{"podSubnet": "10.1.0.0/16"}},
		"kube_version":             {Config: map[string]string{"kubernetesVersion": "v1.33.5"}},
		"kube_encrypt_secret_data": {KeyUse: map[string]int{"secretbox:key1": 1}},
	} {
		if problems := (Backup{Contents: c}).Misfits(s); len(problems) != 1 || problems[0].Variable != variable {
			t.Errorf("got %v, want a word on %s", problems, variable)
		}
	}
	s.Explicit = []string{"kube_version"}
	fits := Contents{Config: map[string]string{"kubernetesVersion": "v1.33.5", "podSubnet": s.KubePodsSubnet}, KeyUse: map[string]int{plainText: 1}}
	if problems := (Backup{Contents: fits}).Misfits(s); len(problems) > 0 {
		t.Error(problems)
	}
}
