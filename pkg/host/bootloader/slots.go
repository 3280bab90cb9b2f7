package bootloader

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"pinion/pkg/base/kernelargs"
)

// slot is a command line inside a file.
type slot struct {
	// name is its key among the record's edits.
	name       string
	text       string
	start, end int
	// takesArgs is true for the lines that get Pinion's arguments. The others only lose their rivals.
	takesArgs bool
	// beside are the arguments that boot along with this line's.
	beside kernelargs.Line
	// quoted is true inside the shell's double quotes.
	quoted bool
}

// file is a file with command lines in it.
type file struct {
	path, content string
	slots         []slot
	// finish completes the new content, if the format needs that.
	finish func(string) (string, error)
}

// with returns the file's content with a new text for each slot.
func (f file) with(texts []string) (string, error) {
	content := f.content
	for i, s := range slices.Backward(f.slots) {
		text := texts[i]
		if text == s.text {
			continue
		}
		if s.quoted {
			text = strings.ReplaceAll(text, `"`, `\"`)
		}
		content = content[:s.start] + text + content[s.end:]
	}
	if f.finish == nil {
		return content, nil
	}
	return f.finish(content)
}

var (
	optionsLine    = regexp.MustCompile(`(?m)^options[ \t]+(.*)$`)
	startsLinux    = regexp.MustCompile(`(?m)^linux[ \t]`)
	kerneloptsLine = regexp.MustCompile(`(?m)^kernelopts=(.*)$`)
	usesKernelopts = regexp.MustCompile(`\$\{?kernelopts\b`)
	argumentsLine  = regexp.MustCompile(`(?m)^([^#\n].*)$`)
	defaultsLine   = regexp.MustCompile(`(?m)^[ \t]*(?:export[ \t]+)?(GRUB_CMDLINE_LINUX(?:_DEFAULT)?)=(?:"((?:[^"\\]|\\(?s:.))*)"|'([^']*)')`)
)

const (
	// kernelCmdline is where kernel-install takes a new kernel's arguments from.
	kernelCmdline = "/etc/kernel/cmdline"
	// addedDefault is a line for a file that has no quoted GRUB_CMDLINE_LINUX. It goes when it is empty again.
	addedDefault = "\nGRUB_CMDLINE_LINUX=\"${GRUB_CMDLINE_LINUX}\" # Added by Pinion.\n"
	// addedOptions is the same for an entry without options.
	addedOptions = "\n# Added by Pinion.\noptions \n"
)

// files returns every place that holds arguments for the installed kernels, or for those to come.
func (p inPlace) files() ([]file, error) {
	var files []file
	if p.h.Exists(defaultsFile) {
		content, err := p.h.ReadFile(defaultsFile)
		if err != nil {
			return nil, err
		}
		f, err := defaults(string(content))
		if err != nil {
			return nil, err
		}
		files = append(files, f)
	}
	if !p.bls {
		return files, nil
	}
	future, err := p.h.ReadOptional(kernelCmdline)
	if err != nil {
		return nil, err
	}
	if f := linesOf(kernelCmdline, string(future), argumentsLine); len(f.slots) > 0 {
		files = append(files, f)
	}
	block, err := p.h.ReadOptional(p.grubenv())
	if err != nil {
		return nil, err
	}
	// On release 8 the entries refer to the variable kernelopts, and from release 9 each has its own arguments.
	env := linesOf(p.grubenv(), string(block), kerneloptsLine)
	for _, path := range p.h.List(entriesDir, "*.conf") {
		content, err := p.h.ReadFile(path)
		if err != nil {
			return nil, err
		}
		if !startsLinux.Match(content) {
			continue
		}
		f := blsEntry(path, string(content))
		if len(env.slots) > 0 && usesKernelopts.MatchString(f.slots[0].text) {
			f.slots[0].takesArgs = false
			env.slots[0].beside = kernelargs.Parse(f.slots[0].text)
		}
		files = append(files, f)
	}
	if len(env.slots) > 0 {
		env.finish = func(content string) (string, error) { return pad(env.path, content, len(block)) }
		files = append(files, env)
	}
	return files, nil
}

func (p inPlace) grubenv() string {
	if config := mainConfig(p.h); config != "" && p.h.Exists(filepath.Join(filepath.Dir(config), "grubenv")) {
		return filepath.Join(filepath.Dir(config), "grubenv")
	}
	return "/boot/grub2/grubenv"
}

// linesOf makes a slot of each match of the pattern's group. The first takes Pinion's arguments.
func linesOf(path, content string, pattern *regexp.Regexp) file {
	f := file{path: path, content: content}
	for i, at := range pattern.FindAllStringSubmatchIndex(content, -1) {
		f.slots = append(f.slots, slot{name: fmt.Sprint(path, " ", i), text: content[at[2]:at[3]], start: at[2], end: at[3], takesArgs: i == 0})
	}
	return f
}

func blsEntry(path, content string) file {
	if !optionsLine.MatchString(content) {
		content += addedOptions
	}
	f := linesOf(path, content, optionsLine)
	f.finish = func(content string) (string, error) { return strings.TrimSuffix(content, addedOptions), nil }
	return f
}

func defaults(content string) (file, error) {
	f := file{path: defaultsFile, content: content}
	f.finish = func(content string) (string, error) { return strings.Replace(content, addedDefault, "", 1), nil }
	last := -1
	var beside kernelargs.Line
	for i, at := range defaultsLine.FindAllStringSubmatchIndex(content, -1) {
		variable := content[at[2]:at[3]]
		s := slot{name: fmt.Sprintf("%s %s %d", defaultsFile, variable, i), quoted: at[4] >= 0, start: max(at[4], at[6]), end: max(at[5], at[7])}
		if s.text = content[s.start:s.end]; s.quoted {
			s.text = strings.NewReplacer("\\\n", "", `\"`, `"`).Replace(s.text)
		}
		if f.slots = append(f.slots, s); variable == "GRUB_CMDLINE_LINUX" {
			last = i
		} else {
			beside = append(beside, kernelargs.Parse(s.text)...)
		}
	}
	if last < 0 && strings.HasSuffix(content, addedDefault) {
		return f, fmt.Errorf("%s has a quote that is not closed", defaultsFile)
	} else if last < 0 {
		return defaults(content + addedDefault)
	}
	f.slots[last].takesArgs, f.slots[last].beside = true, beside
	return f, nil
}

// pad keeps an environment block at its size, since GRUB writes to the file's disk blocks directly.
func pad(path, content string, size int) (string, error) {
	if !strings.HasSuffix(content, "#") {
		return content, nil
	}
	content = strings.TrimRight(content, "#")
	if len(content) >= size {
		return "", fmt.Errorf("the arguments need %d bytes in %s, which holds %d: ask for CPUs in fewer ranges, or for fewer arguments", len(content)+1, path, size)
	}
	return content + strings.Repeat("#", size-len(content)), nil
}
