package source

import (
	"crypto/sha256"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"pinion/pkg/addon"
	"pinion/pkg/config/catalog"
	"pinion/pkg/config/settings"
	"pinion/pkg/host/download"
)

func TestAChartNeedsASumOrHTTPS(t *testing.T) {
	sum, wrong := fmt.Sprintf("%x", sha256.Sum256([]byte("chart"))), strings.Repeat("0", 64)
	plain := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, _, given := r.BasicAuth(); given {
			t.Error("the login went to another server")
		}
		_, _ = fmt.Fprint(w, "chart")
	}))
	defer plain.Close()
	secure := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch _, password, _ := r.BasicAuth(); {
		case password != "p@ss/word":
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Path == "/index.yaml":
			_, _ = fmt.Fprintf(w, "entries: {c: [{name: c, version: 1.0.0, digest: %s, urls: [c.tgz]}, {name: c, version: 2.0.0, digest: '%s', urls: [c.tgz]},"+
				"{name: c, version: 3.0.0, digest: %[1]s, urls: ['%[3]s/c.tgz']}, {name: c, version: 4.0.0, urls: ['%[3]s/c.tgz']}]}", sum, wrong, plain.URL)
		case r.URL.Path == "/moved.tgz":
			http.Redirect(w, r, plain.URL+"/c.tgz", http.StatusFound)
		default:
			_, _ = fmt.Fprint(w, "chart")
		}
	}))
	defer secure.Close()
	f := Fetcher{
		Options: download.Options{CA: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})},
	}
	f.Site.FilesRepo, f.Site.FileChecksums = plain.URL, map[string]string{"gone.example/c-1.0.0.tgz": sum}
	inIndex := func(version string) addon.Source {
		return addon.Source{Address: "c", Repository: secure.URL, Version: version}
	}
	for _, c := range []struct {
		source addon.Source
		want   string
	}{
		{inIndex("v1.0.0"), "got chart"}, {inIndex("2.0.0"), wrong}, {inIndex("3.0.0"), "got chart"}, {inIndex("4.0.0"), "does not come over HTTPS"},
		{inIndex("5.0.0"), "does not list that version"},
		{addon.Source{Address: secure.URL + "/c.tgz"}, "got chart"}, {addon.Source{Address: secure.URL + "/c.tgz", SHA256: wrong}, wrong},
		{addon.Source{Address: secure.URL + "/moved.tgz"}, "does not come over HTTPS"},
		{addon.Source{Address: "oci://gone.example/c", Version: "1.0.0"}, "got chart"},
		{addon.Source{Component: catalog.CalicoManifest, Version: "3.99.0"}, "file_checksums under github.com/projectcalico/calico/raw/v3.99.0"},
	} {
		c.source.Username, c.source.Password = "ada", "p@ss/word"
		data, err := f.Fetch(t.Context(), c.source)
		if got := fmt.Sprintf("got %s, %v", data, err); !strings.Contains(got, c.want) || strings.Contains(got, "word") {
			t.Errorf("%s %s: %s, want %s", c.source.Address, c.source.Version, got, c.want)
		}
	}
}

func TestManifestsAsPeopleSaveThem(t *testing.T) {
	const clean = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\n"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for text, want := range map[string]string{
		"\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"): clean, wide: clean,
		"# nothing\n": "holds no object", "stringData: {a: hunter2}\n": "has no kind", "kind: Secret\n": "has no name",
		strings.Repeat("#", maxLocal+1): "more than 16 MiB",
	} {
		dir := t.TempDir()
		for name, content := range map[string]string{"a.YAML": text, "a.yaml~": "junk", ".a.yaml": "junk"} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		files, err := ReadLocal(settings.Addon{Manifests: []string{dir}})
		if got := fmt.Sprint(string(files["0001-a.YAML"]), err); !strings.Contains(got, want) || strings.Contains(got, "hunter2") || len(files) > 1 {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
