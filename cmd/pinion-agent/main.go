// Command pinion-agent checks a node's CPU isolation, offers its cores to kubelet and reports on its Node.
package main

import (
	"context"
	"flag"
	"log"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/coreos/go-systemd/v22/daemon"

	"pinion/pkg/cpu/agent"
	"pinion/pkg/cpu/agent/config"
	"pinion/pkg/cpu/agent/publish"
)

func main() {
	path := flag.String("config", config.Path, "the agent's configuration, which cluster.yml writes")
	retract := flag.Bool("retract", false, "take the agent's labels, report, condition and capacity off the Node, and exit")
	flag.Parse()
	if flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	log.SetFlags(0) // The journal adds the time.
	// By default, Go lets 4 MiB of garbage gather, which is more than the agent's live heap.
	debug.SetGCPercent(25)
	if err := run(*path, *retract); err != nil {
		log.Fatal("pinion-agent: ", err)
	}
}

func run(path string, retract bool) error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	defer stop()
	c, err := config.Load(path)
	if err != nil {
		return err
	}
	if retract {
		return publish.New(c).Retract(ctx)
	}
	return agent.New(ctx, "/", c).Run(ctx, func() {
		if _, err := daemon.SdNotify(false, daemon.SdNotifyReady); err != nil {
			log.Print("cannot tell systemd that the agent is ready: ", err)
		}
	})
}
