// Package labtest is the harness of the suites in test/e2e. A test asks for
// bare nodes with Fresh, or for the default cluster with Shared, and then runs
// playbooks, kubectl and SSH as an operator would.
//
// A machine has one lab, so tests that call Fresh or Shared must not be
// parallel. Their subtests may be.
package labtest

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"pinion/internal/lab"
)

// takeDown ends the lab that this process started. It is nil if there is none.
var takeDown func() error

// Main runs a suite, from its TestMain. A lab that the suite started is removed
// at the end unless PINION_LAB_KEEP=1, and one that was up before stays up.
func Main(m *testing.M) int {
	status := m.Run()
	if takeDown != nil {
		if err := takeDown(); err != nil {
			fmt.Fprintln(os.Stderr, "take the lab down:", err)
			return 1
		}
	}
	return status
}

// Root is the top of the checkout.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	Must(t, err)
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	t.Fatal("the working directory is not in a checkout")
	return ""
}

// Binary is the path of a program that make build has put in bin.
func Binary(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(Root(t), "bin", name)
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("%v: run make build first", err)
	}
	return path
}

// Down removes the lab, whoever started it. The next Fresh or Shared starts another.
func Down(t testing.TB) {
	t.Helper()
	if takeDown != nil {
		Must(t, takeDown())
	}
	Must(t, open(t).Down(context.Background()))
}

func open(t testing.TB) *lab.Lab {
	t.Helper()
	l, err := lab.New(os.Stderr)
	Must(t, err)
	return l
}

// current is the lab's status, which is empty if the lab is down.
func current(t testing.TB) lab.Status {
	t.Helper()
	status, err := open(t).Status(context.Background())
	if !errors.Is(err, lab.ErrDown) {
		Must(t, err)
	}
	return status
}

// up makes the lab run these nodes and serve these extras.
func up(t testing.TB, nodes, extras []string) {
	t.Helper()
	flags := []string{"--nodes=" + strings.Join(nodes, ","), "--extras=" + strings.Join(extras, ",")}
	if len(current(t).Nodes) > 0 || os.Getenv("PINION_LAB_KEEP") == "1" {
		cmd := exec.Command(Binary(t, "pinion-lab"), append([]string{"up"}, flags...)...)
		cmd.Stderr = os.Stderr
		if err := cmd.Run(); err != nil {
			t.Fatalf("pinion-lab up: %v; its message is above", err)
		}
		return
	}
	if takeDown != nil {
		Must(t, takeDown())
	}
	// This lab lasts as long as a pipe from this process, so it also goes when the suite times out or is killed.
	holder := exec.Command(Binary(t, "pinion-lab"), append(append([]string{"run"}, flags...), "sh", "-c", "echo up; exec cat")...)
	holder.Stderr = os.Stderr
	stdin, err := holder.StdinPipe()
	Must(t, err)
	stdout, err := holder.StdoutPipe()
	Must(t, err)
	Must(t, holder.Start())
	takeDown = func() error {
		takeDown = nil
		return errors.Join(stdin.Close(), holder.Wait())
	}
	if _, err := bufio.NewReader(stdout).ReadString('\n'); errors.Is(err, io.EOF) {
		t.Fatalf("pinion-lab run: %v; its message is above", takeDown())
	}
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
