package lab

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/net/dns/dnsmessage"

	"pinion/pkg/base/atomicfile"
)

func TestRepositoryAnswersAptsPathsDirectly(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "curl_8+deb13u7_amd64.deb"), []byte("deb"), 0o644); err != nil {
		t.Fatal(err)
	}
	files := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "file") })
	for path, want := range map[string]string{"/apt/./curl_8%2bdeb13u7_amd64.deb": "deb", "/dl.k8s.io/apt/kubelet": "file"} {
		response := httptest.NewRecorder()
		withRepository(files, dir).ServeHTTP(response, httptest.NewRequest(http.MethodGet, path, nil))
		if response.Code != http.StatusOK || response.Body.String() != want {
			t.Errorf("%s: got %d %q, want %q", path, response.Code, response.Body, want)
		}
	}
}

func TestResolverKnowsOnlyNodes(t *testing.T) {
	ask := func(name string, kind dnsmessage.Type) (reply dnsmessage.Message) {
		query := dnsmessage.Message{
			Header:    dnsmessage.Header{ID: 7},
			Questions: []dnsmessage.Question{{Name: dnsmessage.MustNewName(name), Type: kind, Class: dnsmessage.ClassINET}},
		}
		packet, err := query.Pack()
		if err == nil {
			packet, err = answerDNS(packet)
		}
		if err = errors.Join(err, reply.Unpack(packet)); err != nil || reply.ID != 7 {
			t.Fatalf("%s: %+v, %v", name, reply, err)
		}
		return reply
	}
	if reply := ask("W1.", dnsmessage.TypeA); len(reply.Answers) != 1 || reply.Answers[0].Body.(*dnsmessage.AResource).A != [4]byte{10, 99, 0, 101} {
		t.Errorf("a node's address: %+v", reply)
	}
	if reply := ask("w1.", dnsmessage.TypeAAAA); len(reply.Answers) != 0 || reply.RCode != dnsmessage.RCodeSuccess {
		t.Errorf("a node's IPv6 address: %+v", reply)
	}
	if reply := ask("example.org.", dnsmessage.TypeA); reply.RCode != dnsmessage.RCodeNameError {
		t.Errorf("another name: %+v", reply)
	}
	if _, err := answerDNS([]byte{1}); err == nil {
		t.Error("a broken packet was answered")
	}
}

func TestAnotherProcessWithTheDaemonsPIDIsNotTheDaemon(t *testing.T) {
	l := &Lab{StateDir: t.TempDir(), Progress: io.Discard}
	if _, err := l.Status(context.Background()); !errors.Is(err, ErrDown) {
		t.Errorf("with no record: %v", err)
	}
	own, err := identify(os.Getpid())
	if err != nil {
		t.Fatal(err)
	}
	for identity, want := range map[string]error{own: nil, own + "0": ErrDown} {
		if err := atomicfile.JSON(l.path("daemon.json"), process{PID: os.Getpid(), Identity: identity}); err != nil {
			t.Fatal(err)
		}
		if _, err := l.daemonProcess(); !errors.Is(err, want) {
			t.Errorf("identity %s: got %v, want %v", identity, err, want)
		}
	}
}

func TestMissingPackagesAreNamedOnce(t *testing.T) {
	present := filepath.Join(t.TempDir(), "keyring")
	if err := os.WriteFile(present, nil, 0o644); err != nil {
		t.Fatal(err)
	}
	got := missingPackages([]requirement{{"sh", "dash"}, {present, "keys"}, {"no-such-a", "b"}, {present + "x", "a"}, {"no-such-b", "b"}})
	if len(got) != 2 || got[0] != "a" || got[1] != "b" {
		t.Errorf("got %q, want a and b", got)
	}
}
