package etcd

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"slices"
	"testing"
)

func TestASnapshotThatIsCutShortIsRefused(t *testing.T) {
	part := func(data []byte) string {
		return fmt.Sprintf(`{"result": {"blob": %q}}`+"\n", base64.StdEncoding.EncodeToString(data))
	}
	goOn := func() error { return nil }
	sum := sha256.Sum256([]byte("onetwo"))
	cut := part([]byte("one")) + part([]byte("two"))
	if err := collect(io.Discard, bytes.NewBufferString(cut+part(sum[:])), goOn); err != nil {
		t.Error(err)
	}
	if err := collect(io.Discard, bytes.NewBufferString(cut), goOn); err == nil {
		t.Error("no error")
	}
}

func TestTheLastSnapshotFromBeforeAnUpgradeStays(t *testing.T) {
	saved := []string{"etcd-1Z.db.gz", "etcd-2Z-v1.33.5.db.gz", "etcd-3Z-v1.33.5.db.gz", "etcd-4Z-v1.34.1.db.gz",
		"etcd-5Z-v1.34.1.db.gz", "etcd-6Z-v1.34.1.db.gz", "etcd-7Z-v1.34.1.db.gz"}
	if got, want := surplus(saved), []string{saved[0], saved[1], saved[3]}; !slices.Equal(got, want) {
		t.Errorf("%v would go, want %v", got, want)
	}
}
