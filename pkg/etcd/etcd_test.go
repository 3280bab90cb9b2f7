package etcd

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
)

func TestQuorumIsProtected(t *testing.T) {
	// Capitals are healthy members.
	for members, allowed := range map[string]bool{"ABC": true, "aBC": true, "AbC": false, "AB": true, "Ab": false, "A": false, "ABCDe": true, "ABCde": false} {
		var list []Member
		for _, letter := range strings.Split(members, "") {
			list = append(list, Member{Name: strings.ToLower(letter), Healthy: letter == strings.ToUpper(letter)})
		}
		if err := CheckRemoval(list, "a"); (err == nil) != allowed {
			t.Errorf("removing a from %s gave %v", members, err)
		}
	}
}

func TestASnapshotThatIsCutShortIsRefused(t *testing.T) {
	part := func(data []byte) string {
		return fmt.Sprintf(`{"result": {"blob": %q}}`+"\n", base64.StdEncoding.EncodeToString(data))
	}
	sum := sha256.Sum256([]byte("onetwo"))
	cut := part([]byte("one")) + part([]byte("two"))
	if _, err := collect(bytes.NewBufferString(cut + part(sum[:]))); err != nil {
		t.Error(err)
	}
	if _, err := collect(bytes.NewBufferString(cut)); err == nil {
		t.Error("no error")
	}
}
