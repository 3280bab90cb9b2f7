//go:build ansible

package ansible

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// checkout is the repository's root.
var checkout = func() string {
	dir, err := filepath.Abs("../..")
	if err != nil {
		panic(err)
	}
	return dir
}()

// outcome is what a command printed, and whether it succeeded.
type outcome struct {
	t    *testing.T
	text string
	ok   bool
}

func command(t *testing.T, dir string, env []string, name string, args ...string) outcome {
	t.Helper()
	// The first playbook of a checkout compiles its binaries.
	ctx, cancel := context.WithTimeout(t.Context(), 15*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir = dir
	cmd.Env = append(append(os.Environ(), "ANSIBLE_NOCOLOR=1", "LC_ALL=C.UTF-8", "ANSIBLE_HOME="+t.TempDir()), env...)
	out, err := cmd.CombinedOutput()
	if exit := (&exec.ExitError{}); err != nil && !errors.As(err, &exit) {
		t.Fatalf("%s: %v", name, err)
	}
	return outcome{t, string(out), err == nil}
}

func (o outcome) succeeded() outcome {
	o.t.Helper()
	if !o.ok {
		o.t.Fatalf("the command failed:\n%s", o.text)
	}
	return o
}

func (o outcome) failed() outcome {
	o.t.Helper()
	if o.ok {
		o.t.Fatalf("the command succeeded:\n%s", o.text)
	}
	return o
}

// says ignores where Ansible wraps its lines.
func (o outcome) says(phrases ...string) outcome {
	o.t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(strings.Join(strings.Fields(o.text), " "), phrase) {
			o.t.Errorf("the output lacks %q:\n%s", phrase, o.text)
		}
	}
	return o
}

func (o outcome) omits(phrases ...string) outcome {
	o.t.Helper()
	for _, phrase := range phrases {
		if strings.Contains(strings.Join(strings.Fields(o.text), " "), phrase) {
			o.t.Errorf("the output has %q:\n%s", phrase, o.text)
		}
	}
	return o
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// write creates files below dir, scripts as executables, and returns dir.
func write(t *testing.T, dir string, files map[string]string) string {
	t.Helper()
	for name, content := range files {
		path, mode := filepath.Join(dir, name), os.FileMode(0o644)
		if strings.HasPrefix(content, "#!") {
			mode = 0o755
		}
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, []byte(content), mode))
	}
	return dir
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}
