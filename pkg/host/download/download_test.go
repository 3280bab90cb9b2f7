package download

import (
	"bytes"
	"crypto/sha256"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

var (
	content = bytes.Repeat([]byte("release "), 1000)
	sum     = fmt.Sprintf("%x", sha256.Sum256(content))
	quick   = Options{Pause: time.Millisecond, Stall: time.Second}
)

func serve(w http.ResponseWriter, r *http.Request) {
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
}

func half(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Length", fmt.Sprint(len(content)))
	_, _ = w.Write(content[:len(content)/2])
	w.(http.Flusher).Flush()
}

func TestAPassingFaultIsRetried(t *testing.T) {
	for name, test := range map[string]struct {
		fault   http.HandlerFunc
		resumed bool
	}{
		"503":   {func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }, false},
		"cut":   {half, true},
		"stall": {func(w http.ResponseWriter, r *http.Request) { half(w, r); <-r.Context().Done() }, true},
	} {
		var calls, ranges atomic.Int32
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if calls.Add(1) == 1 {
				test.fault(w, r)
				return
			}
			if r.Header.Get("Range") != "" {
				ranges.Add(1)
			}
			serve(w, r)
		}))
		target := filepath.Join(t.TempDir(), "file")
		err := Fetch(t.Context(), server.URL, sum, target, quick)
		if got, _ := os.ReadFile(target); err != nil || !bytes.Equal(got, content) || (ranges.Load() > 0) != test.resumed {
			t.Errorf("%s: %d bytes after %d ranges, %v", name, len(got), ranges.Load(), err)
		}
		server.Close()
	}
}

func TestAWrongFileIsNotKeptAndNoPasswordIsShown(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(serve))
	defer server.Close()
	dir := t.TempDir()
	err := Fetch(t.Context(), strings.Replace(server.URL, "//", "//me:hunter2@", 1), strings.Repeat("0", 64), dir+"/file", quick)
	if left, _ := os.ReadDir(dir); !errors.As(err, &ChecksumError{}) || len(left) > 0 || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v, leaving %v", err, left)
	}
}

func TestAProxyAndAPrivateCA(t *testing.T) {
	proxy, private := httptest.NewServer(http.HandlerFunc(serve)), httptest.NewTLSServer(http.HandlerFunc(serve))
	defer proxy.Close()
	defer private.Close()
	if err := Fetch(t.Context(), "http://mirror.invalid/file", sum, t.TempDir()+"/file", Options{HTTPProxy: proxy.URL}); err != nil {
		t.Error(err)
	}
	if err := Fetch(t.Context(), private.URL, sum, t.TempDir()+"/file", quick); err == nil {
		t.Error("an unknown CA was trusted")
	}
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: private.Certificate().Raw})
	if err := Fetch(t.Context(), private.URL, sum, t.TempDir()+"/file", Options{CA: ca}); err != nil {
		t.Error(err)
	}
}
