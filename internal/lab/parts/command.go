package parts

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"pinion/internal/lab/command"
)

// execute runs a program in dir with extra environment variables and returns its standard output.
func execute(ctx context.Context, dir string, env []string, name string, args ...string) (string, error) {
	if _, err := exec.LookPath(name); err != nil {
		return "", fmt.Errorf("%s is needed and was not found; install it: %w", name, err)
	}
	var stdout, stderr bytes.Buffer
	cmd := command.New(ctx, name, args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil {
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		return "", fmt.Errorf("%s %s: %w\n%s", name, args[0], err, command.Tail(stdout.String()+stderr.String(), 25))
	}
	return strings.TrimSpace(stdout.String()), nil
}
