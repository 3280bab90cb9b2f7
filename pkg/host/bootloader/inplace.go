package bootloader

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"pinion/pkg/base/kernelargs"
	"pinion/pkg/host"
)

// inPlace is the RHEL family's GRUB, which has no drop-ins. It edits the lines that grubby would, but not through grubby:
// grubby drops every argument that shares a key with a new one (a second console, another size of hugepages),
// and overwrites the GRUB_CMDLINE_LINUX_DEFAULT line.
type inPlace struct {
	h   *host.Host
	bls bool
}

// edit is one change to one line.
type edit struct {
	Original string          `json:"original"`
	Written  string          `json:"written"`
	Added    kernelargs.Line `json:"added,omitempty"`
	Removed  kernelargs.Line `json:"removed,omitempty"`
}

// original returns a line as it would be without Pinion.
func (r *record) original(s slot) string {
	edits, known := r.Edits[s.name]
	if !known && s.takesArgs && len(r.Edits) > 0 {
		// A kernel that was installed since has inherited Pinion's arguments.
		for _, name := range slices.Sorted(maps.Keys(r.Edits)) {
			if candidate := r.Edits[name]; len(candidate[0].Added) > 0 {
				edits = candidate
			}
		}
	}
	for _, e := range edits {
		if s.text == e.Written || s.text == e.Original {
			return e.Original
		}
	}
	current := kernelargs.Parse(s.text)
	line := current
	for _, e := range edits {
		if without := line.Without(e.Added); known || len(without) < len(line) {
			line = without.Append(without.Missing(e.Removed))
		}
	}
	if slices.Equal(line, current) {
		return s.text
	}
	return line.String()
}

func (p inPlace) foreign(rec *record) ([]entry, error) {
	files, err := p.files()
	var entries []entry
	for _, f := range files {
		for _, s := range f.slots {
			entries = append(entries, entry{f.path, kernelargs.Parse(rec.original(s))})
		}
	}
	return entries, err
}

func (p inPlace) frames(rec *record) ([]frame, error) {
	files, err := p.files()
	if err != nil {
		return nil, err
	}
	var frames []frame
	kernelopts, grubenv := "", p.grubenv()
	// The environment block is the last file, and the entries refer to it.
	for _, f := range slices.Backward(files) {
		var texts []string
		for _, s := range f.slots {
			texts = append(texts, rec.original(s))
		}
		before, after := texts[0], strings.Join(texts[1:], " ")
		switch at := usesKernelopts.FindStringIndex(before); {
		case f.path == grubenv:
			kernelopts = before
			continue
		case f.path == defaultsFile:
			content, err := f.with(texts)
			if err != nil {
				return nil, err
			}
			settings := shellVariables{}
			settings.source(content)
			frames = append(frames, frameOf(f.path, settings))
			continue
		case at != nil && kernelopts != "":
			before, after = before[:at[0]]+kernelopts, before[at[1]:]+" "+after
		}
		frames = append(frames, frame{f.path, kernelargs.Parse(before), kernelargs.Parse(after)})
	}
	return frames, nil
}

func (p inPlace) write(rec *record, w wish, tuned kernelargs.Line) (bool, error) {
	if i := slices.IndexFunc(w.args, func(arg string) bool { return strings.ContainsAny(arg, grubSpecial) }); i >= 0 {
		return false, fmt.Errorf("the kernel argument %q has one of %s, which the RHEL family's boot scripts would interpret: add it by hand", w.args[i], grubSpecial)
	}
	files, err := p.files()
	if err != nil {
		return false, err
	}
	edits, contents := map[string][]edit{}, map[string]string{}
	for _, f := range files {
		var texts []string
		for _, s := range f.slots {
			e := planEdit(rec.original(s), s, w, tuned)
			if texts = append(texts, e.Written); e.Written != e.Original {
				edits[s.name] = []edit{e}
			}
		}
		if contents[f.path], err = f.with(texts); err != nil {
			return false, err
		}
	}
	for name, next := range edits {
		rec.Edits[name] = append(slices.DeleteFunc(rec.Edits[name], func(e edit) bool { return e.Written == next[0].Written }), next...)
	}
	if err := rec.save(p.h); err != nil {
		return false, err
	}
	changed := false
	for _, f := range files {
		wrote, err := p.h.EditFile(f.path, []byte(contents[f.path]))
		if err != nil {
			return false, err
		}
		changed = changed || wrote
	}
	rec.Edits = edits
	return changed, nil
}

func planEdit(original string, s slot, w wish, tuned kernelargs.Line) edit {
	line := kernelargs.Parse(original)
	e := edit{Original: original, Written: original, Removed: w.rivals(line)}
	line = line.Without(e.Removed)
	if s.takesArgs {
		e.Added = slices.Concat(tuned, s.beside.Without(w.rivals(s.beside)), line).Missing(w.args)
	}
	if len(e.Added)+len(e.Removed) > 0 {
		e.Written = line.Append(e.Added).String()
	}
	return e
}

func (p inPlace) generate() []string {
	if p.bls {
		return nil
	}
	return []string{"grub2-mkconfig", "-o", cmp.Or(mainConfig(p.h), grub2Config)}
}

func (p inPlace) entries() ([]entry, error) {
	if !p.bls {
		return defaultEntries(p.h, mainConfig(p.h))
	}
	variables := environment(p.h, p.grubenv())
	var entries []entry
	for _, path := range p.h.List(entriesDir, "*.conf") {
		text := p.h.Text(path)
		if !startsLinux.MatchString(text) {
			continue
		}
		e := entry{where: path}
		for _, match := range optionsLine.FindAllStringSubmatch(text, -1) {
			e.args = append(e.args, variables.grubArgs(match[1])...)
		}
		entries = append(entries, e)
	}
	if len(entries) == 0 {
		return nil, fmt.Errorf("no entry in %s starts Linux", entriesDir)
	}
	if p.h.Exec == nil || p.h.Which("grubby") == "" {
		return entries, nil
	}
	// A second opinion, from the tool that the distribution's kernel packages use.
	info, err := p.h.Query("grubby", "--info=DEFAULT")
	if err != nil {
		return nil, err
	}
	e := entry{where: "the default entry, as grubby --info=DEFAULT shows it,"}
	for line := range strings.Lines(info) {
		if key, value, _ := strings.Cut(strings.TrimSpace(line), "="); key == "args" {
			e.args = append(e.args, variables.grubArgs(strings.TrimSuffix(strings.TrimPrefix(value, `"`), `"`))...)
		} else if key == "root" {
			e.args = append(e.args, "root="+strings.Trim(value, `"`))
		}
	}
	return append(entries, e), nil
}
