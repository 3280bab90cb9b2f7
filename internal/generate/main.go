// Command generate writes the files that follow from the Go types: module stubs, their docs and routes, the
// roles' argument specs and docs/variables.md. Run it from the repository's root.
package main

import (
	"bytes"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"gopkg.in/yaml.v3"

	"pinion/pkg/base/atomicfile"
)

const notice = "Written by `make generate`. Do not edit."

// files maps a path below the root to its content.
type files map[string][]byte

func main() {
	log.SetFlags(0)
	if err := write(); err != nil {
		log.Fatal(err)
	}
}

func generate(root string) (files, error) {
	out := files{"docs/variables.md": variablesPage()}
	if err := out.addModules(); err != nil {
		return nil, err
	}
	return out, out.addRoles(root)
}

func write() error {
	out, err := generate(".")
	if err != nil {
		return err
	}
	for _, name := range out.leftovers(".") {
		if err := os.Remove(name); err != nil {
			return err
		}
	}
	for path, content := range out {
		if err := atomicfile.Write(path, content, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// leftovers lists the stubs and docs of modules that no longer exist.
func (f files) leftovers(root string) (names []string) {
	entries, _ := os.ReadDir(filepath.Join(root, "plugins/modules"))
	for _, entry := range entries {
		if name := "plugins/modules/" + entry.Name(); f[name] == nil && !entry.IsDir() {
			names = append(names, name)
		}
	}
	return names
}

func (f files) addYAML(name string, value any) error {
	// The encoder cannot fold a long description.
	text := bytes.NewBufferString("---\n# " + notice + "\n# yamllint disable rule:line-length\n")
	encoder := yaml.NewEncoder(text)
	encoder.SetIndent(2)
	if err := encoder.Encode(value); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	f[name] = text.Bytes()
	return nil
}
