// Command pinion-sriov makes a node's virtual functions in each boot, and reports them on its Node.
package main

import (
	"context"
	"log"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"pinion/pkg/base/change"
	"pinion/pkg/host"
	"pinion/pkg/network/sriov/layout"
	"pinion/pkg/network/sriov/service"
)

func main() {
	log.SetFlags(0) // The journal adds the time.
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	defer stop()
	switch strings.Join(os.Args[1:], " ") {
	case "make":
		h := host.New(ctx, "/", &change.Log{})
		err := service.Make(layout.On(h))
		for _, entry := range h.Log.Entries() {
			log.Print(entry.Title())
		}
		if err != nil {
			log.Fatal("pinion-sriov: ", err)
		}
	case "report":
		service.Report(ctx)
	default:
		log.Fatal("usage: pinion-sriov make|report; systemd runs both, and cluster.yml changes what they do")
	}
}
