package parts

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"pinion/internal/lab/command"
	"pinion/pkg/base/atomicfile"
)

// goBuild builds programs from Go modules, in a module of its own that is generated for the purpose.
// The programs land in bin/.
type goBuild struct {
	// Require maps module paths to versions.
	Require map[string]string
	// ReplacesFrom names a module whose replace directives apply, as they would in its own tree.
	ReplacesFrom string
	// Staging is the published version of the modules that ReplacesFrom takes from a directory of its own.
	Staging string `json:",omitempty"`
	// Sources are files of the generated module, and Copies are files taken from a required one.
	Sources map[string]string
	Copies  []moduleFile
	// Trees are directories that are taken likewise.
	Trees []moduleFile `json:",omitempty"`
	// Patches are files that are changed in place, in a private copy of their module.
	Patches  []moduleFile
	Flags    []string
	Stamps   map[string]string // variables that the linker sets
	Packages []string
	// Test is a package whose tests make a program too.
	Test string `json:",omitempty"`
}

// moduleFile is a file copied out of a module, without the lines that match Drop.
type moduleFile struct {
	Module, Path, To, Drop string
}

// goEnv matches the product's own builds, which lets both use the same compiled packages.
var goEnv = []string{"CGO_ENABLED=0", "GOOS=linux", "GOARCH=amd64", "GOWORK=off", "GOFLAGS=-trimpath -mod=mod -buildvcs=false"}

// unoptimised shortens the compile time of a program that can share no packages with the others.
var unoptimised = []string{"-gcflags=all=-N -l -dwarf=false", "-gcflags=std="}

var replaceBlock, staged = regexp.MustCompile(`(?ms)^replace \(.*?^\)`), regexp.MustCompile(`\./staging/src/(\S+)`)

func (b goBuild) step(name string) *step {
	return &step{name: name, recipe: b, make: b.run}
}

func (b goBuild) run(ctx context.Context, dir string) error {
	if err := b.generate(ctx, dir); err != nil {
		return err
	}
	ldflags := "-ldflags=-s -w"
	for _, variable := range slices.Sorted(maps.Keys(b.Stamps)) {
		ldflags += fmt.Sprintf(" -X %s=%s", variable, b.Stamps[variable])
	}
	_, err := command.In(ctx, dir, goEnv, "go", slices.Concat([]string{"build", "-o", "bin/", ldflags}, b.Flags, b.Packages)...)
	if err == nil && b.Test != "" {
		_, err = command.In(ctx, dir, goEnv, "go", slices.Concat([]string{"test", "-c", "-vet=off", "-o", "bin/", ldflags}, b.Flags, []string{b.Test})...)
	}
	return err
}

// generate writes the module that the build runs in.
func (b goBuild) generate(ctx context.Context, dir string) error {
	gomod := "module tools\n\ngo 1.26.3\n\n"
	for _, module := range slices.Sorted(maps.Keys(b.Require)) {
		gomod += fmt.Sprintf("require %s %s\n", module, b.Require[module])
	}
	if b.ReplacesFrom != "" {
		text, err := b.read(ctx, moduleFile{Module: b.ReplacesFrom, Path: "go.mod"})
		if err != nil {
			return err
		}
		gomod += staged.ReplaceAllString(replaceBlock.FindString(text), "$1 "+b.Staging) + "\n"
	}
	for _, tree := range b.Trees {
		from, err := b.download(ctx, tree.Module)
		if err != nil {
			return err
		}
		if err := os.CopyFS(filepath.Join(dir, tree.To), os.DirFS(filepath.Join(from, tree.Path))); err != nil {
			return err
		}
	}
	copies := slices.Clone(b.Copies)
	for _, patch := range b.Patches {
		from, err := b.download(ctx, patch.Module)
		if err != nil {
			return err
		}
		private := filepath.Join("patched", patch.Module)
		if err := os.CopyFS(filepath.Join(dir, private), os.DirFS(from)); err != nil {
			return err
		}
		gomod += fmt.Sprintf("replace %s => ./%s\n", patch.Module, private)
		patch.To = filepath.Join(private, patch.Path)
		copies = append(copies, patch)
	}
	files := map[string]string{"go.mod": gomod}
	maps.Copy(files, b.Sources)
	for _, f := range copies {
		text, err := b.read(ctx, f)
		if err != nil {
			return err
		}
		files[f.To] = text
	}
	for name, text := range files {
		if err := atomicfile.Write(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}

func (b goBuild) read(ctx context.Context, f moduleFile) (string, error) {
	dir, err := b.download(ctx, f.Module)
	if err != nil {
		return "", err
	}
	data, err := os.ReadFile(filepath.Join(dir, f.Path))
	if err != nil || f.Drop == "" {
		return string(data), err
	}
	return regexp.MustCompile(`(?m)^.*(`+f.Drop+`).*\n`).ReplaceAllString(string(data), ""), nil
}

// download returns the directory of a required module in Go's module cache.
func (b goBuild) download(ctx context.Context, module string) (string, error) {
	// It runs outside any module, whose own requirements would otherwise be loaded too.
	out, err := command.In(ctx, "/", goEnv, "go", "mod", "download", "-json", module+"@"+b.Require[module])
	if err != nil {
		return "", err
	}
	var downloaded struct{ Dir string }
	if err := json.Unmarshal([]byte(out), &downloaded); err != nil {
		return "", fmt.Errorf("read what go mod download says of %s: %w", module, err)
	}
	return downloaded.Dir, nil
}
