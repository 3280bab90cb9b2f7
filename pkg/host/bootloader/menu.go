package bootloader

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"pinion/pkg/base/kernelargs"
	"pinion/pkg/host"
)

// entry is a command line that the bootloader would pass, and where it stands.
type entry struct {
	where string
	args  kernelargs.Line
}

// item is a menuentry or a submenu of a grub.cfg.
type item struct {
	title, id string
	// linux holds its linux commands. Ubuntu's cloud images have two, for a boot with and without the initrd.
	linux    []string
	children []*item
}

var (
	linuxCommand   = regexp.MustCompile(`^linux(16|efi)?\s`)
	menuCommand    = regexp.MustCompile(`^(menuentry|submenu)\s.*\{$`)
	defaultCommand = regexp.MustCompile(`(?m)^\s*set default=(.*)$`)
)

// parseMenu reads the menu of a grub.cfg that grub-mkconfig wrote, which has one command on a line.
func parseMenu(config string) []*item {
	open := []*item{{}}
	variables := shellVariables{"menuentry_id_option": "--id"}
	for line := range strings.Lines(config) {
		switch line, parent := strings.TrimSpace(line), open[len(open)-1]; {
		case menuCommand.MatchString(line):
			words := append(variables.words(line), "", "")
			child := &item{title: words[1]}
			if i := slices.Index(words, "--id"); i >= 0 {
				child.id = words[i+1]
			}
			parent.children, open = append(parent.children, child), append(open, child)
		case line == "}" && len(open) > 1:
			open = open[:len(open)-1]
		case linuxCommand.MatchString(line):
			parent.linux = append(parent.linux, line)
		}
	}
	return open[0].children
}

// defaultItem follows a default such as 0, a title or "submenu-id>entry-id". Like GRUB, it falls back to the first item.
func defaultItem(menu []*item, path string) *item {
	name, rest, _ := strings.Cut(path, ">")
	chosen := menu[0]
	for i, candidate := range menu {
		if name != "" && (name == strconv.Itoa(i) || name == candidate.id || name == candidate.title) {
			chosen = candidate
			break
		}
	}
	if len(chosen.children) > 0 {
		return defaultItem(chosen.children, rest)
	}
	return chosen
}

// defaultEntries returns the command lines of the item that a grub.cfg boots when left alone.
func defaultEntries(h *host.Host, path string) ([]entry, error) {
	config, err := h.ReadFile(path)
	if err != nil {
		return nil, err
	}
	menu := parseMenu(string(config))
	if len(menu) == 0 {
		return nil, fmt.Errorf("%s has no boot entry", path)
	}
	variables := environment(h, filepath.Join(filepath.Dir(path), "grubenv"))
	var choice string
	for _, match := range defaultCommand.FindAllStringSubmatch(string(config), -1) {
		choice, _ = variables.word(match[1])
	}
	chosen := defaultItem(menu, choice)
	where := fmt.Sprintf("the default entry %q of %s", chosen.title, path)
	if len(chosen.linux) == 0 {
		return nil, fmt.Errorf("%s does not start Linux itself", where)
	}
	var entries []entry
	for _, command := range chosen.linux {
		args := variables.grubArgs(command)
		entries = append(entries, entry{where, args[min(2, len(args)):]})
	}
	return entries, nil
}

// grubArgs returns what the kernel gets of GRUB's words. GRUB puts quotes around a word with spaces.
func (v shellVariables) grubArgs(text string) kernelargs.Line {
	args := kernelargs.Line(v.words(text))
	for i, arg := range args {
		if strings.Contains(arg, " ") {
			args[i] = `"` + arg + `"`
		}
	}
	return args
}

// grubWord writes an argument so that GRUB's script parser passes it on as it is.
func grubWord(arg string) string {
	if !strings.ContainsAny(arg, grubSpecial+` "`) {
		return arg
	}
	return "'" + strings.ReplaceAll(arg, `"`, "") + "'"
}

// grubSpecial are the characters that GRUB's scripts or the shell give a meaning.
const grubSpecial = "$;&|<>{}#`*?[]"

// environment returns the variables that GRUB's entries can refer to.
func environment(h *host.Host, grubenv string) shellVariables {
	variables := shellVariables{"tuned_params": tunedArgs(h).String()}
	for line := range strings.Lines(h.Text(grubenv)) {
		if name, value, ok := strings.Cut(strings.TrimSuffix(line, "\n"), "="); ok {
			variables[name] = value
		}
	}
	return variables
}
