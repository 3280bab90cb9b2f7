package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestGeneratedFilesMatchTheCode(t *testing.T) {
	const root = "../.."
	want, err := generate(root)
	if err != nil {
		t.Fatal(err)
	}
	for name, content := range want {
		got, err := os.ReadFile(filepath.Join(root, name))
		if err != nil {
			t.Errorf("%v; run make generate", err)
		} else if diff := cmp.Diff(string(content), string(got)); diff != "" {
			t.Errorf("%s has drifted; run make generate (-want +got):\n%s", name, diff)
		}
	}
	for _, name := range want.leftovers(root) {
		t.Errorf("%s belongs to no module; run make generate", name)
	}
}
