package backup

import (
	"bytes"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"pinion/pkg/kubeadm"
)

func TestOnlyAWholeBackupOfAKnownFormatOpens(t *testing.T) {
	want := Backup{Taken: time.Unix(1e9, 0).UTC(), Keys: kubeadm.Keys{kubeadm.CAFile: []byte("ca")}, Snapshot: bytes.Repeat([]byte("x"), 4096)}
	packed, err := want.Pack()
	if err != nil {
		t.Fatal(err)
	}
	if got, err := Unpack(packed); err != nil || !cmp.Equal(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	for name, damaged := range map[string][]byte{"cut": packed[:2048], "empty": nil, "later": bytes.Replace(packed, []byte(`"format":1`), []byte(`"format":2`), 1)} {
		if _, err := Unpack(damaged); err == nil {
			t.Errorf("%s: no error", name)
		}
	}
}
