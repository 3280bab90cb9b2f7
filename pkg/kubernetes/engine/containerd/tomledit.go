package containerd

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"pinion/pkg/base/shimlink"
	"pinion/pkg/base/tree"
)

// An operator's containerd config is edited line by line, since encoding it anew would lose its comments. Each edited
// line says what it replaced, so taking the edit back needs no other record and survives other people's edits.
const (
	addedMark    = " # added by Pinion"
	replacedMark = " # set by Pinion in place of: "
)

var (
	bareKey = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)
	link    = regexp.MustCompile(regexp.QuoteMeta(shimlink.Dir) + `/[^"'\s]+`)
)

// setTOML sets a string at key. It fails rather than change anything else.
func setTOML(text string, key []string, value string) (string, error) {
	want := map[string]any{}
	if err := toml.Unmarshal([]byte(text), &want); err != nil {
		return "", err
	}
	tree.Put(want, key, value)

	table, name := key[:len(key)-1], key[len(key)-1]
	assignment := name + " = " + strconv.Quote(value)
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	lines := slices.Collect(strings.Lines(text))
	header, existing := locate(lines, table, name)
	switch {
	case existing >= 0:
		old := strings.TrimLeft(lines[existing], " \t")
		indent := strings.TrimSuffix(lines[existing], old)
		lines[existing] = indent + assignment + replacedMark + old
	case header >= 0:
		indent, _, _ := strings.Cut(lines[header], "[")
		lines = slices.Insert(lines, header+1, indent+"  "+assignment+addedMark+"\n")
	default:
		lines = append(lines, "["+dotted(table)+"]"+addedMark+"\n", "  "+assignment+addedMark+"\n")
	}
	edited, got := strings.Join(lines, ""), map[string]any{}
	if toml.Unmarshal([]byte(edited), &got) != nil || !reflect.DeepEqual(got, want) {
		return "", fmt.Errorf("it writes %s inline or with dotted keys, which cannot be edited safely; give it a [%s] header", dotted(table), dotted(table))
	}
	return edited, nil
}

// locate returns the line of a table's header and the line that sets name in it, or -1 for either.
func locate(lines, table []string, name string) (header, assignment int) {
	header, assignment = -1, -1
	wantHeader := map[string]any{}
	tree.Put(wantHeader, table, map[string]any{})
	inside := false
	for i, line := range lines {
		parsed := map[string]any{}
		if toml.Unmarshal([]byte(line), &parsed) != nil {
			continue
		}
		if isHeader(line) {
			if inside = reflect.DeepEqual(parsed, wantHeader); inside {
				header = i
			}
		} else if _, sets := parsed[name]; sets && inside {
			assignment = i
		}
	}
	return header, assignment
}

func isHeader(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), "[") }

func dotted(key []string) string {
	parts := slices.Clone(key)
	for i, part := range parts {
		if !bareKey.MatchString(part) {
			parts[i] = strconv.Quote(part)
		}
	}
	return strings.Join(parts, ".")
}

// ensureVersion declares version 2 in a file that names none, which containerd would read as version 1.
func ensureVersion(text string) string {
	var document map[string]any
	if toml.Unmarshal([]byte(text), &document) != nil || document["version"] != nil {
		return text
	}
	return "version = 2" + addedMark + "\n" + text
}

// unsetTOML takes back what setTOML did. Where a tool has since dropped the comments, or copied a link into a handler
// of its own, the link becomes the runtime that it stands for.
func unsetTOML(text string) string {
	lines := slices.Collect(strings.Lines(text))
	// The lines that define the built-in handler must stay once someone has put options of their own below them.
	builtOn, inAdded := false, false
	for _, line := range lines {
		content := strings.TrimSpace(line)
		if isHeader(line) {
			inAdded = strings.HasSuffix(content, addedMark)
		} else if inAdded && content != "" && content[0] != '#' && !strings.HasSuffix(content, addedMark) {
			builtOn = true
		}
	}
	var kept []string
	for _, line := range lines {
		if mine, old, replaced := strings.Cut(line, replacedMark); replaced {
			kept = append(kept, strings.TrimSuffix(mine, strings.TrimLeft(mine, " \t"))+old)
		} else if !strings.Contains(line, addedMark) || builtOn && !link.MatchString(line) {
			kept = append(kept, strings.Replace(line, addedMark, "", 1))
		}
	}
	return link.ReplaceAllStringFunc(strings.Join(kept, ""), func(path string) string {
		runtime, _ := shimlink.Unwrap(path)
		return runtime
	})
}
