package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"pinion/pkg/cli/screen"
)

// Version is Pinion's. A test holds it equal to the collection's.
const Version = "0.1.0"

// The names under which kubectl looks for a plugin, and for the program that completes its arguments.
const (
	pluginName    = "kubectl-pinion"
	completerName = "kubectl_complete-pinion"
)

// The exit statuses. As with diff and grep, 1 is an answer and 2 is a failure to give one.
const (
	exitFaults = 1
	exitError  = 2
)

// errFaults ends a command that has already written what is wrong.
var errFaults = errors.New("the cluster has faults")

// NewRootCommand returns the pinion command. program is the name that it was run under.
func NewRootCommand(program string) *cobra.Command {
	root := &cobra.Command{
		Use: "pinion", Short: "See, check and prepare a Pinion cluster", Version: Version,
		Long: `See, check and prepare a Pinion cluster. Nothing here changes a cluster: the
playbooks do that. Link this program as kubectl-pinion on your PATH to run it
as a kubectl plugin.`,
		Example: `  pinion status
  pinion status worker-1
  pinion doctor --context staging
  pinion cpu plan --exclusive-cores 8
  source <(pinion completion bash)`,
		SilenceErrors: true, SilenceUsage: true,
	}
	root.SetVersionTemplate("pinion {{.Version}}\n")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	cpu := group("cpu", "Plan CPU pools", newCPUPlanCommand("/"))
	root.AddCommand(NewStatusCommand(), NewDoctorCommand(), cpu, NewBundleCommand())
	if filepath.Base(program) == pluginName {
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl pinion"}
		// kubectl completes a plugin's arguments itself, through completerName.
		root.CompletionOptions.DisableDefaultCmd = true
		root.Example, _, _ = strings.Cut(root.Example, "\n  source")
		asPlugin(root)
	}
	return root
}

func group(name, short string, children ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use: name, Short: short, Args: cobra.NoArgs,
		// Without a function of its own, cobra would answer a misspelt subcommand with help and success.
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(children...)
	return cmd
}

func asPlugin(cmd *cobra.Command) {
	cmd.Example = strings.ReplaceAll(cmd.Example, " pinion ", " kubectl pinion ")
	for _, child := range cmd.Commands() {
		asPlugin(child)
	}
}

// Main runs a command line, whose first word is the program, and returns the exit status.
func Main(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root := NewRootCommand(args[0])
	root.SetOut(stdout)
	root.SetErr(stderr)
	root.SetArgs(args[1:])
	if filepath.Base(args[0]) == completerName {
		root.SetArgs(append([]string{cobra.ShellCompRequestCmd}, args[1:]...))
	}
	switch err := root.ExecuteContext(ctx); {
	case err == nil:
		return 0
	case errors.Is(err, errFaults):
		return exitFaults
	default:
		// An error can quote the server.
		lines := strings.Split(strings.ReplaceAll(strings.TrimSpace(err.Error()), "\t", "  "), "\n")
		for i, line := range lines {
			lines[i] = screen.Printable(line)
		}
		_, _ = fmt.Fprintln(stderr, "pinion:", strings.Join(lines, "\n")) // There is nowhere left to report to.
		return exitError
	}
}
