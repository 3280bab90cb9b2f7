package main

import (
	"io/fs"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pinion/pkg/config/settings"
	"pinion/pkg/lifecycle/plan"
)

// eachLine visits the lines of the files below the folders whose paths match.
func eachLine(t *testing.T, paths string, visit func(path, line string), folders ...string) {
	t.Helper()
	checkout, wanted, visited := os.DirFS("../.."), regexp.MustCompile(paths), 0
	for _, folder := range folders {
		err := fs.WalkDir(checkout, folder, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || !wanted.MatchString(path) || strings.HasSuffix(path, "_test.go") {
				return err
			}
			text, err := fs.ReadFile(checkout, path)
			for line := range strings.Lines(string(text)) {
				visited++
				visit(path, strings.TrimRight(line, "\n"))
			}
			return err
		})
		if err != nil || visited == 0 {
			t.Fatalf("read %d lines of %s: %v", visited, folder, err)
		}
	}
}

const playsAndTasks = `^playbooks/.*\.yml$|/(tasks|vars)/.*\.yml$`

func TestEachPlaysHostsAreANameThatThePlanHas(t *testing.T) {
	kinds := map[string]reflect.Type{}
	for field := range reflect.TypeFor[plan.Plan]().Fields() {
		kinds[field.Tag.Get("json")] = field.Type
	}
	named := regexp.MustCompile(`^  hosts: "\{\{ lookup\('pinion\.cluster\.hosts', '(\w+)'(, company=true|, only_if=\[.*\])?\) \}\}"$`)
	lookups := regexp.MustCompile(`lookup\('pinion\.cluster\.plan', '(\w+)'|only_if=\['(\w+)'(?:, '(\w+)')?\]`)
	eachLine(t, playsAndTasks, func(path, line string) {
		// The first play comes before the settings that say which hosts are nodes.
		if strings.HasPrefix(line, "  hosts:") && path != "playbooks/steps/settings.yml" {
			name := named.FindStringSubmatch(line)
			if name == nil || !slices.Contains([]string{"nodes", "all", "planned", "first", "first_behind_bastion", "unproven", "unfinished"}, name[1]) && kinds[name[1]] != reflect.TypeFor[[]string]() {
				t.Errorf("%s: %s", path, line)
			}
		}
		for _, match := range lookups.FindAllStringSubmatch(line, -1) {
			for _, name := range match[1:] {
				if name != "" && kinds[name] == nil {
					t.Errorf("%s: the plan has no %s", path, name)
				}
			}
		}
	}, "playbooks", "roles")
}

func TestNoPlaybookOrRoleDecides(t *testing.T) {
	// A condition is one answer of a module, or asks whether a list of one is empty or holds the host.
	const answer = `(lookup\('pinion\.cluster\.(plan|hosts)', '\w+'\)|__pinion_\w+\.\w+)`
	condition := regexp.MustCompile(`^(not |inventory_hostname in )?` + answer + `( \| length > 0| > 0)?$`)
	expressions, words := regexp.MustCompile(`\{\{.*\}\}|when: .*`), regexp.MustCompile(`[\w.]+`)
	forbidden := []string{"hostvars", "ansible_check_mode", "action"}
	for _, v := range settings.Variables() {
		// Only Ansible can resolve the host pattern in node.
		if v.Name != "node" && v.Name != "serial" {
			forbidden = append(forbidden, v.Name)
		}
	}
	eachLine(t, playsAndTasks, func(path, line string) {
		// Only Ansible sees what the operator types.
		if _, when, found := strings.Cut(line, " when:"); found && !condition.MatchString(strings.TrimSpace(when)) && !strings.Contains(when, "user_input") {
			t.Errorf("%s: decide this in Go: %s", path, line)
		}
		for _, word := range words.FindAllString(expressions.FindString(line), -1) {
			word, _, _ = strings.Cut(word, ".")
			if slices.Contains(forbidden, word) && !strings.Contains(line, "This will {{") {
				t.Errorf("%s: only a module may read %s: %s", path, word, line)
			}
		}
	}, "playbooks", "roles")
}

func TestOnlyTheTableOfActionsKnowsTheirNames(t *testing.T) {
	comparison := regexp.MustCompile(`\.Action [!=]= (plan\.)?(Install|Scale|Upgrade|Migrate|Reboot|Renew|Verify|Remove|Reset|Backup|Restore)\b`)
	eachLine(t, `\.go$`, func(path, line string) {
		if comparison.MatchString(line) {
			t.Errorf("%s: ask Does() instead: %s", path, line)
		}
	}, "pkg")
}
