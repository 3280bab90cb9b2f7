package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"pinion/internal/lab"
)

func runCommand(l *lab.Lab) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run [flags] -- COMMAND [ARG...]",
		Short: "Run a command in the lab's network, with ansible-playbook, kubectl and the inventory",
		Long:  "Run a command in the lab's network, with ansible-playbook, kubectl and the inventory.\nIf the lab is down, one is started for the command and removed after it.",
		Args:  cobra.MinimumNArgs(1),
	}
	cmd.Flags().SetInterspersed(false)
	opts := optionFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		status, err := l.Status(ctx)
		if err != nil && !errors.Is(err, lab.ErrDown) {
			return err
		}
		if err != nil || len(opts.Nodes)+len(opts.Extras) > 0 {
			if len(opts.Nodes) == 0 {
				opts.Nodes = status.Running()
			}
			if err := l.Up(ctx, *opts); err != nil {
				return err
			}
		}
		err = attach(ctx, l, args)
		if err := l.DownIfStarted(context.WithoutCancel(ctx)); err != nil {
			return err
		}
		return err
	}
	return cmd
}

func sshCommand(l *lab.Lab) *cobra.Command {
	cmd := &cobra.Command{Use: "ssh [flags] NODE [COMMAND...]", Short: "Open a shell on a node, or run a command there", Args: cobra.MinimumNArgs(1)}
	cmd.Flags().SetInterspersed(false)
	user := cmd.Flags().StringP("user", "l", "root", "root, lab (sudo without a password) or labpw (sudo with one)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		status, err := l.Status(cmd.Context())
		if err != nil {
			return err
		}
		if running := status.Running(); !slices.Contains(running, args[0]) {
			return fmt.Errorf("%s is not among the running nodes %v: use pinion-lab up --nodes to add or start one", args[0], running)
		}
		if len(args) > 1 && args[1] == "--" {
			args = slices.Delete(args, 1, 2)
		}
		return attach(cmd.Context(), l, append([]string{"ssh", "-F", l.SSHConfig(), "-l", *user, "--"}, args...))
	}
	return cmd
}

// attach runs a command in the lab on this process's terminal, and returns its exit status.
func attach(ctx context.Context, l *lab.Lab, args []string) error {
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer signal.Stop(signals)
	if err := ctx.Err(); err != nil {
		return err
	}
	// What a signal means is for the command to decide: Ctrl-C must not end a shell.
	child, err := l.Command(context.WithoutCancel(ctx), args[0], args[1:]...)
	if err != nil {
		return err
	}
	child.Stdin, child.Stdout, child.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := child.Start(); err != nil {
		return err
	}
	done := make(chan error, 1)
	go func() { done <- child.Wait() }()
	for {
		select {
		case received := <-signals:
			if received != os.Interrupt || !inForeground() {
				_ = child.Process.Signal(received) // it may just have ended
			}
		case err := <-done:
			exit, ok := errors.AsType[*exec.ExitError](err)
			if !ok {
				return err
			}
			if status, ok := exit.Sys().(syscall.WaitStatus); ok && status.Signaled() {
				return exitStatus(128 + int(status.Signal()))
			}
			return exitStatus(exit.ExitCode())
		}
	}
}

// inForeground says whether a terminal's Ctrl-C reaches the command by itself.
func inForeground() bool {
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer func() { _ = terminal.Close() }()
	group, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	return err == nil && group == unix.Getpgrp()
}
