// Command pinion-lab runs bare nodes, a mirror and a registry on one machine, for the demo and the tests.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"pinion/internal/lab"
)

// exitStatus is another program's failure, which that program has already explained.
type exitStatus int

func (e exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

func main() {
	// Signals stay caught until the end, so a second Ctrl-C cannot cut the cleaning up short.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := execute(ctx)
	interrupted := ctx.Err() != nil
	stop()
	if status, ok := errors.AsType[exitStatus](err); ok {
		os.Exit(int(status))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "pinion-lab:", err)
		if interrupted {
			os.Exit(130)
		}
		os.Exit(1)
	}
}

func execute(ctx context.Context) error {
	l, err := lab.New(os.Stderr)
	if err != nil {
		return err
	}
	// runc, ip and sfdisk are in sbin, which su leaves off PATH.
	if err := os.Setenv("PATH", os.Getenv("PATH")+":/usr/sbin:/sbin"); err != nil {
		return err
	}
	root := &cobra.Command{
		Use:           "pinion-lab",
		Short:         "Bare Debian nodes, a file mirror and an image registry, on a network with no uplink",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetOut(os.Stdout)
	root.CompletionOptions.HiddenDefaultCmd = true
	root.AddCommand(
		prepareCommand(l), toolsCommand(l), upCommand(l), downCommand(l), statusCommand(l), runCommand(l), sshCommand(l),
		nodeCommand(l, lab.Reboot, "Shut nodes down in order and start them again"),
		nodeCommand(l, lab.Stop, "Cut nodes' power"),
		nodeCommand(l, lab.Start, "Power stopped nodes on"),
		nodeCommand(l, lab.Wipe, "Make nodes bare again, with the same addresses and host keys"),
		faultCommand(l), requestsCommand(l),
		&cobra.Command{Use: lab.DaemonCommand, Hidden: true, RunE: func(*cobra.Command, []string) error { return l.Serve() }},
	)
	return root.ExecuteContext(ctx)
}
