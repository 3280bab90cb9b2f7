package bootloader

import (
	"fmt"
	"slices"
	"strings"

	"pinion/pkg/base/hugepages"
	"pinion/pkg/base/kernelargs"
	"pinion/pkg/base/ordered"
)

// Conflicts is the error of a request that contradicts the host's own arguments and may not replace them.
// Each entry has such arguments, and the file or the tuned profile that sets them.
type Conflicts []entry

func (c Conflicts) Error() string {
	var sources ordered.Groups[string, string]
	for _, conflict := range c {
		if args := conflict.args.String(); !slices.Contains(sources.Of[args], conflict.where) {
			sources.Add(args, conflict.where)
		}
	}
	var found []string
	for _, args := range sources.Keys {
		found = append(found, fmt.Sprintf("%s (from %s)", args, strings.Join(sources.Of[args], ", ")))
	}
	return "the boot arguments already have " + strings.Join(found, " and ")
}

// wish is the arguments that the boot entries should carry.
type wish struct {
	args kernelargs.Line
	// wholeIsolation says that args are a whole plan, so an isolation argument that they lack contradicts them too.
	wholeIsolation bool
	// sets are each owner's part of args, which must all keep their meaning.
	sets []kernelargs.Line
	// clashes are the host's arguments that contradict args by where they stand.
	clashes kernelargs.Line
}

// usualPageSize is the default on x86-64, and on arm64 with 4K pages.
const usualPageSize = "2M"

func wishOf(owner string, args kernelargs.Line) wish {
	return wish{args: args, wholeIsolation: owner == OwnerIsolation && len(args.WithKeys(kernelargs.IsolationKeys...)) > 0}
}

// rivals returns the arguments of a line that contradict the wish. Apart from its clashes, only arguments that the
// kernel takes once can: for the others, such as console, Pinion's value is an addition or an override.
func (w wish) rivals(line kernelargs.Line) kernelargs.Line {
	wanted := subjectsOf(w.args)
	var rivals kernelargs.Line
	subjects := subjectsOf(line)
	for i, setting := range line.Settings() {
		claimed := slices.Contains(wanted, subjects[i]) || w.wholeIsolation && slices.Contains(kernelargs.IsolationKeys, subjects[i])
		if (subjects[i] != "" && claimed || len(w.clashes.Missing(setting)) == 0) && len(w.args.Missing(setting)) > 0 {
			rivals = append(rivals, setting...)
		}
	}
	return rivals
}

// subjectsOf says for each setting of a line what it decides, or "" if it may repeat.
func subjectsOf(line kernelargs.Line) []string {
	defaultSize := usualPageSize
	for _, arg := range line.WithKeys("default_hugepagesz") {
		_, defaultSize = kernelargs.Split(arg)
	}
	var subjects []string
	for _, setting := range line.Settings() {
		key, value := kernelargs.Split(setting[0])
		switch {
		case key == "hugepages":
			key = pagesOf(defaultSize)
		case key == "hugepagesz":
			key = pagesOf(value)
		case key != "default_hugepagesz" && !slices.Contains(kernelargs.IsolationKeys, key):
			key = ""
		}
		subjects = append(subjects, key)
	}
	return subjects
}

func pagesOf(size string) string {
	if parsed, err := hugepages.ParseSize(size); err == nil {
		size = parsed.String()
	}
	return "hugepages of " + size
}

// check says how a boot entry falls short of the wish.
func (w wish) check(e entry) error {
	if missing := e.args.Missing(w.args); len(missing) > 0 {
		return fmt.Errorf("%s lacks %s", e.where, missing)
	}
	if rivals := w.rivals(e.args); len(rivals) > 0 {
		return fmt.Errorf("%s also has %s", e.where, rivals)
	}
	return w.checkOrder(entry{"in " + e.where, e.args})
}
