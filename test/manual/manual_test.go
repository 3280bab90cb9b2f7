// Package manual checks that what the manual points at exists.
package manual

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"
)

const root = "../.."

var (
	codeBlock   = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```$")
	link        = regexp.MustCompile(`\]\(([^)#]*)#?([^)]*)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation = regexp.MustCompile(`[^\w -]`)
	// A YAML file that is named without a directory, or by the collection's name.
	playbook           = regexp.MustCompile("[ `]([a-z0-9_-]+\\.yml)")
	collectionPlaybook = regexp.MustCompile(`(?:ansible-playbook .*|import_playbook: )pinion\.cluster\.(\w+)`)
	sourcePath         = regexp.MustCompile("[ `]((?:cmd|examples|internal|pkg|playbooks|roles|test)/[\\w./-]*\\w)")
	variableRow        = regexp.MustCompile("(?m)^\\| `(\\w+)` \\|")
	extraVariable      = regexp.MustCompile("[ `]-e (\\w+)=")
	commentedVariable  = regexp.MustCompile(`(?m)^(?:# )?(\w+): `)
)

func TestEveryLinkResolves(t *testing.T) {
	for page, text := range pages(t) {
		for _, found := range link.FindAllStringSubmatch(codeBlock.ReplaceAllString(text, ""), -1) {
			target, anchor := page, found[2]
			if strings.HasPrefix(found[1], "https://") {
				continue
			} else if found[1] != "" {
				target = filepath.Join(filepath.Dir(page), found[1])
			}
			if !exists(target) {
				t.Errorf("%s links to %s, which does not exist", page, target)
			} else if anchor != "" && !slices.Contains(anchors(read(t, target)), anchor) {
				t.Errorf("%s links to #%s, which is no heading of %s", page, anchor, target)
			}
		}
	}
}

func TestTheIndexListsEveryPage(t *testing.T) {
	listed := matches(link, read(t, "docs/README.md"))
	for _, page := range glob(t, "docs/*.md") {
		if name := filepath.Base(page); name != "README.md" && !slices.Contains(listed, name) {
			t.Errorf("docs/README.md does not list %s", name)
		}
	}
}

func TestEveryPlaybookAndSourcePathExists(t *testing.T) {
	for page, text := range pages(t) {
		paths := matches(sourcePath, text)
		for _, name := range matches(collectionPlaybook, text) {
			paths = append(paths, "playbooks/"+name+".yml")
		}
		for _, name := range matches(playbook, text) {
			// The lab's inventory and the sample's variables are YAML files too.
			if name != "hosts.yml" && !exists("inventory/sample/group_vars/"+name) {
				paths = append(paths, name)
			}
		}
		for _, path := range paths {
			if !exists(path) {
				t.Errorf("%s names %s, which does not exist", page, path)
			}
		}
	}
}

func TestEveryVariableInAnExampleExists(t *testing.T) {
	// The playbooks read serial, and Ansible reads ansible_user.
	known := append(matches(variableRow, read(t, "docs/variables.md")), "serial", "ansible_user")
	podFields := []string{"metadata", "spec", "resources"}
	named := map[string][]string{}
	for page, text := range pages(t) {
		named[page] = matches(extraVariable, text)
		for _, block := range codeBlock.FindAllStringSubmatch(text, -1) {
			if block[1] != "yaml" {
				continue
			}
			var example any
			if err := yaml.Unmarshal([]byte(block[2]), &example); err != nil {
				t.Errorf("%s has an example that is not YAML: %v", page, err)
			}
			variables, _ := example.(map[string]any) // A playbook is a list.
			for name := range variables {
				if !slices.Contains(podFields, name) {
					named[page] = append(named[page], name)
				}
			}
		}
	}
	for _, file := range glob(t, "inventory/sample/group_vars/*.yml") {
		named[file] = matches(commentedVariable, read(t, file))
	}
	for file, names := range named {
		for _, name := range names {
			if !slices.Contains(known, name) {
				t.Errorf("%s sets %s, which docs/variables.md does not list", file, name)
			}
		}
	}
}

// pages returns the text of each page, by its path from the root.
func pages(t *testing.T) map[string]string {
	texts := map[string]string{}
	for _, page := range slices.Concat(glob(t, "*.md"), glob(t, "docs/*.md")) {
		texts[page] = read(t, page)
	}
	return texts
}

// anchors returns the names that GitHub gives a page's headings.
func anchors(text string) (names []string) {
	for _, title := range matches(heading, codeBlock.ReplaceAllString(text, "")) {
		names = append(names, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(title), ""), " ", "-"))
	}
	return names
}

// matches returns the first group of each match.
func matches(pattern *regexp.Regexp, text string) (groups []string) {
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		groups = append(groups, match[1])
	}
	return groups
}

func glob(t *testing.T, pattern string) []string {
	t.Helper()
	paths, err := fs.Glob(os.DirFS(root), pattern)
	if err != nil || len(paths) == 0 {
		t.Fatalf("nothing matches %s: %v", pattern, err)
	}
	return paths
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(root, path))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func exists(path string) bool {
	_, err := os.Stat(filepath.Join(root, path))
	return err == nil
}
