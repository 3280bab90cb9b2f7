// Package service is what a node does for its virtual functions between runs.
package service

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log"
	"net/http"
	"time"

	"pinion/pkg/base/change"
	"pinion/pkg/base/names"
	"pinion/pkg/base/parallel"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/ownnode"
	"pinion/pkg/network/sriov/layout"
	"pinion/pkg/network/sriov/pci"
	"pinion/pkg/network/sriov/vfreport"
)

// Make gives each port its VFs after a boot. One that fails does not keep the others from theirs.
func Make(k layout.Kernel) error {
	l, err := layout.Load(k.Host)
	if err != nil {
		return err
	}
	return errors.Join(k.LoadRDMA(l), parallel.Each(k.Ctx, len(l.Ports)+1, l.Ports, func(_ context.Context, port layout.Port) error {
		if err := k.Await(port); err != nil {
			return err
		}
		return k.Make(port)
	}))
}

// Describe compares the host with its layout.
func Describe(h *host.Host, l layout.Layout, holders map[string]layout.Holder) vfreport.Report {
	r := vfreport.Report{Version: vfreport.Version, Offered: l.Offered}
	for _, want := range l.Ports {
		port, _ := pci.PortAt(h, want.Address)
		described := vfreport.Port{Name: port.Name(), Address: port.Address, Driver: port.Driver, Node: port.Node, Carrier: port.Carrier}
		for i := range want.Count {
			use := want.Use(i)
			vf := vfreport.VF{Number: i, Resource: use.Resource}
			if i < len(port.VFs) {
				vf.Address, vf.Driver, vf.Holder = port.VFs[i].Address, port.VFs[i].Driver, holders[port.VFs[i].Address].Pod
				if !use.Fits(vf.Driver) {
					vf.Wanted = cmp.Or(use.Driver, layout.KernelDriver)
				}
			}
			if use.Resource != "" {
				described.VFs = append(described.VFs, vf)
			}
		}
		r.Ports = append(r.Ports, described)
	}
	return r
}

const (
	interval = 5 * time.Second
	// recheck is how long the Node is trusted to have the last report. A restore, or a Node made anew, takes it away.
	recheck = 5 * time.Minute
)

type reporter struct {
	client  *ownnode.Client
	holders map[string]layout.Holder
	last    string
	written time.Time
}

// Report keeps the Node's annotation true until ctx ends.
func Report(ctx context.Context) {
	var r reporter
	for complaint := ""; ctx.Err() == nil; {
		if err := r.round(host.New(ctx, "/", &change.Log{})); err == nil {
			complaint = ""
		} else if r.client = nil; err.Error() != complaint {
			complaint = err.Error()
			log.Print(complaint)
		}
		select {
		case <-ctx.Done():
		case <-time.After(interval):
		}
	}
}

func (r *reporter) round(h *host.Host) error {
	l, err := layout.Load(h)
	if err != nil || len(l.Ports) == 0 {
		return err
	}
	// Pods keep their VFs while kubelet is away.
	if seen, err := layout.AskKubelet(h, l.KubeletRoot); err == nil {
		r.holders = seen.Holders
	}
	text, _ := json.Marshal(Describe(h, l, r.holders)) // It holds only texts and numbers.
	if string(text) == r.last && time.Since(r.written) < recheck {
		return nil
	}
	if r.client == nil {
		if r.client, err = ownnode.Connect(h.Ctx, names.KubeletKubeconfig, "pinion-sriov"); err != nil {
			return err
		}
	}
	patch := map[string]any{"metadata": map[string]any{"annotations": map[string]string{vfreport.Annotation: string(text)}}}
	if err := r.client.Do(h.Ctx, http.MethodPatch, r.client.NodePath(), patch, nil); err != nil {
		return err
	}
	r.last, r.written = string(text), time.Now()
	return nil
}
