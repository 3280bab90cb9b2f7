// Command pinion is the operator's tool: it shows a cluster, finds its faults, plans CPUs and makes bundles.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"k8s.io/klog/v2"

	"pinion/pkg/ansible/modules/controller"
	"pinion/pkg/cli"
)

func main() {
	// The action plugin runs the controller's modules through this binary.
	if len(os.Args) > 1 && os.Args[1] == "module" {
		os.Exit(controller.Modules.Main(os.Args[2:], os.Stdin, os.Stdout))
	}
	// client-go logs errors that it also returns.
	klog.SetLogger(klog.Logger{})
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	status := cli.Main(ctx, os.Args, os.Stdout, os.Stderr)
	stop()
	os.Exit(status)
}
