// The probe stands in for pinion-node, to exercise each part of the action plugin.
package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"pinion/pkg/ansible/protocol"
	"pinion/pkg/base/wait"
	"pinion/pkg/lifecycle/records"
)

const edition = "first"

type args struct {
	Do    string   `json:"do"`
	Text  string   `json:"text"`
	Hosts []string `json:"hosts"`

	Own *records.Token
	All map[string]records.Token `optional:"true"`
}

type result struct {
	Said string `json:"said"`

	Token *records.Token
}

func probe(call *protocol.Call, a args) (result, error) {
	switch a.Do {
	case "save":
		return result{Token: new(records.Token("s3cret-" + call.HostName))}, nil
	case "recall":
		if a.Own == nil || string(*a.Own) != "s3cret-"+call.HostName {
			return result{}, errors.New("wrong records")
		}
		return result{Said: fmt.Sprint("recalled ", slices.Sorted(maps.Keys(a.All)))}, nil
	case "environment":
		return result{}, os.WriteFile(a.Text, []byte(os.Getenv("https_proxy")), 0o600)
	case "ship":
		path, err := call.Binary("pinion-agent")
		return result{Said: path}, err
	case "reboot":
		var state string
		if again, err := call.State(&state); again || err != nil {
			return result{Said: "back with " + state}, err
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
	return result{Said: edition + a.Text}, nil
}

func main() {
	modules := protocol.Set{protocol.Define(protocol.Spec{Name: "probe"}, probe)}
	os.Exit(modules.Main(os.Args[1:], os.Stdin, os.Stdout))
}
