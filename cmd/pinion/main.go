// Command pinion is the operator's tool: it shows a cluster, finds its faults, plans CPUs and makes bundles.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"pinion/pkg/cli"
	"pinion/pkg/modules/controller"
)

func main() {
	// The action plugin runs the controller's modules through this binary.
	if len(os.Args) > 1 && os.Args[1] == "module" {
		os.Exit(controller.Modules.Main(os.Args[2:], os.Stdin, os.Stdout))
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := cli.NewRootCommand(os.Args[0]).ExecuteContext(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "pinion:", err)
		os.Exit(1)
	}
}
