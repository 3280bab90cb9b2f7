package settings

import (
	"go/scanner"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"pinion/pkg/config/kubespray"
)

// Only a string counts: a comment tests nothing.
func TestEveryDocumentedVariableIsNamedInATest(t *testing.T) {
	word, named := regexp.MustCompile(`\w+`), map[string]bool{}
	for _, tree := range []string{"pkg", "internal", "test"} {
		err := filepath.WalkDir(filepath.Join("../../..", tree), func(path string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(path, "_test.go") {
				return err
			}
			source, err := os.ReadFile(path)
			var s scanner.Scanner
			s.Init(token.NewFileSet().AddFile(path, -1, len(source)), source, nil, 0)
			for _, kind, text := s.Scan(); kind != token.EOF; _, kind, text = s.Scan() {
				if kind == token.STRING {
					for _, name := range word.FindAllString(strings.ReplaceAll(text, `\n`, " "), -1) {
						named[name] = true
					}
				}
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	var documented []string
	for _, v := range Variables() {
		documented = append(documented, v.Name)
	}
	for _, a := range kubespray.Aliases {
		documented = append(documented, a.Name)
	}
	for _, name := range documented {
		if !named[name] {
			t.Errorf("no test names %s: set it through settingstest, and check the flag, file, object or refusal that it causes", name)
		}
	}
}
