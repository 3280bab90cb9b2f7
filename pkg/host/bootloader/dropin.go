package bootloader

import (
	"embed"
	"path/filepath"
	"slices"
	"strings"

	"pinion/pkg/base/kernelargs"
	"pinion/pkg/base/render"
	"pinion/pkg/host"
)

//go:embed templates
var templates embed.FS

const dropInSuffix = "-pinion.cfg"

// dropIn is Debian's GRUB. Pinion's file is read after all others, so it edits none of them and removing it undoes everything.
type dropIn struct{ h *host.Host }

func (d dropIn) files() (others, ours []string) {
	for _, path := range d.h.List(dropInDir, "[^.]*.cfg") {
		if strings.HasPrefix(filepath.Base(path), "zz") && strings.HasSuffix(path, dropInSuffix) {
			ours = append(ours, path)
		} else {
			others = append(others, path)
		}
	}
	return others, ours
}

// path sorts after every other drop-in, since a hoster's may overwrite the variable.
func (d dropIn) path() string {
	others, _ := d.files()
	name := "zz" + dropInSuffix
	for _, other := range others {
		if base := strings.ToLower(filepath.Base(other)); base >= name {
			name = strings.Repeat("z", len(base)-len(strings.TrimLeft(base, "z"))+1) + dropInSuffix
		}
	}
	return filepath.Join(dropInDir, name)
}

// evaluate returns the command line that the other files give, and which file last added each argument.
func (d dropIn) evaluate() (kernelargs.Line, map[string]string) {
	others, _ := d.files()
	variables, sources := shellVariables{}, map[string]string{}
	var line kernelargs.Line
	for _, path := range slices.Insert(others, 0, defaultsFile) {
		variables.source(d.h.Text(path))
		before := line
		line = shellVariables{}.grubArgs(strings.ReplaceAll(variables["GRUB_CMDLINE_LINUX"]+" "+variables["GRUB_CMDLINE_LINUX_DEFAULT"], "\n", " "))
		for _, arg := range line {
			if !slices.Contains(before, arg) {
				sources[arg] = path
			}
		}
	}
	return line, sources
}

func (d dropIn) foreign(*record) ([]entry, error) {
	line, sources := d.evaluate()
	var entries []entry
	for _, setting := range line.Settings() {
		where := sources[setting[0]]
		if slices.Contains(kernelargs.HugepageKeys, kernelargs.Key(setting[0])) {
			// A count without a size is of the default size, which another file may set.
			setting = slices.Concat(line.WithKeys("default_hugepagesz"), setting)
		}
		if i := slices.IndexFunc(entries, func(e entry) bool { return e.where == where }); i >= 0 {
			entries[i].args = append(entries[i].args, entries[i].args.Missing(setting)...)
		} else {
			entries = append(entries, entry{where, setting})
		}
	}
	return entries, nil
}

func (d dropIn) frames(*record) ([]frame, error) {
	others, _ := d.files()
	paths, settings := slices.Insert(others, 0, defaultsFile), shellVariables{}
	for _, path := range paths {
		settings.source(d.h.Text(path))
	}
	return []frame{frameOf(strings.Join(paths, ", "), settings)}, nil
}

func (d dropIn) write(_ *record, w wish, tuned kernelargs.Line) (changed bool, err error) {
	keep := ""
	if len(w.args) > 0 {
		keep = d.path()
		content, err := d.render(w, tuned)
		if err != nil {
			return false, err
		}
		if err := d.h.Mkdir(dropInDir, 0o755); err != nil {
			return false, err
		}
		if changed, err = d.h.EditFile(keep, content); err != nil {
			return false, err
		}
	}
	_, ours := d.files()
	for _, path := range slices.DeleteFunc(ours, func(path string) bool { return path == keep }) {
		if _, err := d.h.Delete(path); err != nil {
			return false, err
		}
		changed = true
	}
	if keep == "" {
		_, err = d.h.Undo()
	}
	return changed, err
}

func (d dropIn) render(w wish, tuned kernelargs.Line) ([]byte, error) {
	line, _ := d.evaluate()
	rivals := w.rivals(line)
	var add []string
	for _, arg := range slices.Concat(tuned, line.Without(rivals)).Missing(w.args) {
		add = append(add, grubWord(arg))
	}
	return render.Template(templates, "grub.cfg", map[string]any{"Add": strings.Join(add, " "), "Drop": rivals.Settings()})
}

func (dropIn) generate() []string { return []string{"update-grub"} }

func (d dropIn) entries() ([]entry, error) { return defaultEntries(d.h, debianConfig) }
