// Package kernelargs reads and edits kernel command lines, keeping order, repeats and quoting.
package kernelargs

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Line is a command line's arguments, each exactly as written.
// It is a list and not a map because keys repeat and order matters, as with hugepagesz and hugepages.
type Line []string

// argument is a run of quoted stretches and of characters that are no white space. An open quote runs to the end.
var argument = regexp.MustCompile(`(?:"[^"]*"?|[^" \t\n\v\f\r])+`)

// Parse splits text as the kernel does: at white space outside double quotes.
func Parse(text string) Line { return argument.FindAllString(text, -1) }

// Running returns the command line in root's /proc.
func Running(root string) (Line, error) {
	data, err := os.ReadFile(filepath.Join(root, "/proc/cmdline"))
	if err != nil {
		return nil, fmt.Errorf("read the running kernel's arguments: %w", err)
	}
	return Parse(string(data)), nil
}

// String joins the arguments with spaces.
func (l Line) String() string { return strings.Join(l, " ") }

// Split returns an argument's key and value without quotes. The kernel takes - and _ in a key for the same.
func Split(arg string) (key, value string) {
	key, value, _ = strings.Cut(strings.ReplaceAll(arg, `"`, ""), "=")
	return strings.ReplaceAll(key, "-", "_"), value
}

// Key returns an argument's key, as Split does.
func Key(arg string) string {
	key, _ := Split(arg)
	return key
}

// Same reports whether two arguments mean the same to the kernel, however they are quoted and their CPUs listed.
func Same(a, b string) bool {
	keyA, valueA := Split(a)
	keyB, valueB := Split(b)
	return keyA == keyB && (valueA == valueB || canonical(keyA, valueA) == canonical(keyB, valueB))
}

// Kernel returns the arguments before "--". What follows that is for init.
func (l Line) Kernel() Line {
	if i := slices.Index(l, "--"); i >= 0 {
		return l[:i:i]
	}
	return l
}

// WithKeys returns the kernel's arguments that have one of the keys.
func (l Line) WithKeys(keys ...string) Line {
	var found Line
	for _, arg := range l.Kernel() {
		if slices.Contains(keys, Key(arg)) {
			found = append(found, arg)
		}
	}
	return found
}

// Has reports whether the kernel gets the argument.
func (l Line) Has(arg string) bool {
	return slices.ContainsFunc(l.Kernel(), func(have string) bool { return Same(have, arg) })
}

// Missing returns those of args that the kernel does not get. A hugepage size and its count go together.
func (l Line) Missing(args Line) Line {
	have := l.Settings()
	var missing Line
	for _, setting := range args.Settings() {
		if !slices.ContainsFunc(have, setting.Same) {
			missing = append(missing, setting...)
		}
	}
	return missing
}

// Append returns the line with args added after the kernel's last argument.
func (l Line) Append(args Line) Line {
	kernel := l.Kernel()
	return slices.Concat(kernel, args, l[len(kernel):])
}

// Without returns the line with one occurrence of each of args removed: the last, since Append adds at the end.
func (l Line) Without(args Line) Line {
	groups := l.groups()
	var drop []int
	for _, setting := range args.Settings() {
		for _, group := range slices.Backward(groups) {
			if !slices.Contains(drop, group[0]) && setting.Same(l.at(group)) {
				drop = append(drop, group...)
				break
			}
		}
	}
	var rest Line
	for i, arg := range l {
		if !slices.Contains(drop, i) {
			rest = append(rest, arg)
		}
	}
	return rest
}
