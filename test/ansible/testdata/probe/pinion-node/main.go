// The probe stands in for pinion-node, to exercise each part of the action plugin.
package main

import (
	"context"
	"errors"
	"os"
	"time"

	"pinion/pkg/ansible/protocol"
	"pinion/pkg/base/wait"
)

const edition = "first"

type args struct {
	Do   string `json:"do"`
	Text string `json:"text"`
}

type result struct {
	Said string `json:"said"`
}

func probe(call *protocol.Call, a args) (result, error) {
	switch a.Do {
	case "save":
		call.Save("host/token", "s3cret-"+call.HostName)
	case "recall":
		var own string
		var all map[string]string
		err := call.Need(map[string]any{"host/token": &own, "all/token": &all})
		if err == nil && (own != "s3cret-"+call.HostName || len(all) != 2) {
			err = errors.New("wrong records")
		}
		return result{"recalled"}, err
	case "environment":
		return result{}, os.WriteFile(a.Text, []byte(os.Getenv("https_proxy")), 0o600)
	case "ship":
		path, err := call.Binary("pinion-agent")
		return result{path}, err
	case "reboot":
		var state string
		if again, err := call.State(&state); again || err != nil {
			return result{"back with " + state}, err
		}
		call.Log.Warn("going down")
		call.Again("the probe's reboot", 5*time.Second, "state")
		return result{}, os.WriteFile(os.Getenv("OUTAGE"), []byte(a.Text), 0o600)
	case "fetch":
		return result{}, call.Fetch("large", a.Text)
	case "receive":
		return result{}, call.Receive("large", a.Text)
	case "wait":
		until := time.Now().Add(17 * time.Second)
		return result{}, wait.For(call.Ctx, "the kettle", time.Minute, func(context.Context) error {
			if time.Now().Before(until) {
				return errors.New("lukewarm")
			}
			return nil
		})
	case "crash":
		os.Stderr.WriteString("out of memory")
		os.Exit(3)
	}
	return result{edition + a.Text}, nil
}

func main() {
	modules := protocol.Set{}
	modules.Add(protocol.Define(protocol.Spec{Name: "probe"}, probe))
	os.Exit(modules.Main(os.Args[1:], os.Stdin, os.Stdout))
}
