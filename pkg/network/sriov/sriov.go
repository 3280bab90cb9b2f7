// Package sriov is the host feature that makes and binds virtual functions, and readies the host for their device plugin.
package sriov

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"pinion/pkg/base/names"
	"pinion/pkg/base/problem"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/host/bootloader"
	"pinion/pkg/kubernetes/feature"
	"pinion/pkg/kubernetes/kubelet"
	"pinion/pkg/network/sriov/layout"
	"pinion/pkg/network/sriov/pci"
	"pinion/pkg/network/sriov/vfreport"
)

const (
	owner    = "sriov"
	variable = "sriov_pools"
	// Program makes the VFs in each boot, and reports them on the Node.
	Program = "pinion-sriov"
)

// Feature is sriov_pools.
type Feature struct {
	// ExclusiveNodes returns the NUMA nodes that are to have exclusive cores.
	ExclusiveNodes func(*host.Host, *settings.Host) []int
	// kernel is layout.On, but in tests.
	kernel func(*host.Host) layout.Kernel
}

func (f Feature) transition(h *host.Host, s *settings.Host) (transition, problem.List) {
	last, err := layout.Load(h)
	if err != nil {
		return transition{}, problem.List{{Variable: variable, Message: err.Error()}}
	}
	if len(last.Ports) > 0 {
		if err := awaitBoot(h); err != nil {
			return transition{}, problem.List{{Variable: variable, Message: err.Error()}}
		}
	}
	want, problems := resolve(h, s, last)
	if problems != nil {
		return transition{}, problems
	}
	k := layout.On(h)
	if f.kernel != nil {
		k = f.kernel(h)
	}
	return newTransition(k, last, want, func() (layout.Kubelet, error) {
		if !h.Exists(names.KubeletKubeconfig) {
			return layout.Kubelet{}, nil
		}
		return layout.AskKubelet(h, cmp.Or(want.KubeletRoot, last.KubeletRoot))
	}), nil
}

// Check returns what keeps the host from having its pools, or from giving them up.
func (f Feature) Check(p feature.Pass) problem.List {
	c, problems := f.transition(p.Host, p.Settings)
	if problems != nil || len(c.want.Ports)+len(c.last.Ports) == 0 {
		return problems
	}
	if p.Settings.PoolsMisspelt {
		problems.Add(variable, "correct its name, or set it to [] to remove the VFs", "is unset, and the host has pools; the inventory may only have misspelt it")
		return problems
	}
	for _, port := range c.last.Ports {
		for _, share := range port.Shares {
			if !c.want.Has(func(u layout.Use) bool { return u.Resource == share.Resource }) {
				p.Host.Log.Warn("%s: %s gives up the pool %s, so no pod that asks for that can run there", variable, p.Settings.Name, share.Resource)
			}
		}
	}
	exclusive := f.ExclusiveNodes(p.Host, p.Settings)
	for _, want := range c.want.Ports {
		if port, _ := pci.PortAt(p.Host, want.Address); len(exclusive) > 0 && port.Node >= 0 && !slices.Contains(exclusive, port.Node) {
			p.Host.Log.Warn("%s: %s is on NUMA node %d, which has no exclusive core, so its pods poll from another node; see cpu_isolation_near", variable, port.Name(), port.Node)
		}
	}
	return slices.Concat(checkVFIO(p.Host, p.Settings, c.want), c.check())
}

// Apply makes at once all that takes no VF from a pod. Anything else waits until the pods of that port have gone.
func (f Feature) Apply(p feature.Pass) (result feature.Result, err error) {
	h := p.Host.As(owner)
	c, problems := f.transition(h, p.Settings)
	if problems != nil {
		return result, problems.On(p.Settings.Name)
	}
	ports, holders, users := c.disturbed()
	if ports != nil && p.Window == feature.Busy {
		result.Pending, result.Report = []string{"VFs of " + strings.Join(ports, ", ")}, report(h, c.last)
		// A reboot may follow the drained pass, and then every pod must have gone.
		if !lacksIOMMU(h, c.want) && !slices.ContainsFunc(c.steps, func(s step) bool { return s.bounces }) {
			result.Only = users
		}
		return result, nil
	}
	if err := c.vacate(p, holders); err != nil {
		return result, err
	}
	if err := c.carryOut(p); err != nil {
		return result, fmt.Errorf("%s: %s: %w", p.Settings.Name, variable, err)
	}
	result.Report = report(h, c.want)
	request, involved, err := iommuArgs(h, p.Settings, c.want)
	if len(request.Args) > 0 {
		result.KernelArgs = &request
	} else if involved && err == nil {
		// An IOMMU that stays on until some later boot is no reason for one.
		_, err = bootloader.Apply(h, request)
	}
	return result, err
}

// vacate ends the pods that a drain has left on the ports, such as a DaemonSet's, and waits until their VFs are free.
func (c transition) vacate(p feature.Pass, holders []string) error {
	if c.Log.Check || !slices.ContainsFunc(c.steps, func(s step) bool { return s.disturbs }) {
		return nil
	}
	if c.unasked != nil && c.Unit(kubelet.Unit).Active {
		return c.unasked
	}
	if len(holders) > 0 {
		c.Log.Warn("%s: the drain has left %s with VFs that change, so their containers are stopped", variable, problem.Some(holders))
		if err := errors.Join(kubelet.OweRestart(c.Host), kubelet.Stop(c.Host)); err != nil {
			return err
		}
		if _, err := removePods(c.Host, p.Engine, func(pod string, _ map[string]string) bool { return slices.Contains(holders, pod) }); err != nil {
			return err
		}
	}
	return c.awaitClosed()
}

// awaitClosed keeps the kernel from waiting for ever, as it does to take a VF from a program.
func (c transition) awaitClosed() error {
	return c.Host.Await("the VFs to be closed", time.Minute, func(context.Context) error {
		for _, s := range c.steps {
			for i, vf := range s.VFs {
				if s.disturbs && s.takes(i) && layout.IsOpen(c.Host, vf) {
					return fmt.Errorf("a program has VF %d of %s open; `fuser -v /dev/vfio/*` names it", i, s.Name())
				}
			}
		}
		return nil
	})
}

// carryOut gives back before it writes the new layout and makes after, so that the file always covers what has been changed.
func (c transition) carryOut(p feature.Pass) error {
	if len(c.steps) > 0 && c.last.Offered {
		if err := c.SaveState(restartOwed, true); err != nil {
			return err
		}
	}
	for _, s := range c.steps {
		if err := s.giveBack(c.Kernel); err != nil {
			return err
		}
	}
	if len(c.want.Ports) == 0 {
		return c.removeFiles()
	}
	if err := errors.Join(c.writeFiles(p), c.LoadRDMA(c.want)); err != nil {
		return err
	}
	for _, s := range c.steps {
		if err := s.make(c.Kernel); err != nil {
			return err
		}
	}
	if err := c.startServices(); err != nil {
		return err
	}
	return c.offer(p)
}

// report says what the Node shows under a layout.
func report(h *host.Host, l layout.Layout) (r feature.Report) {
	if len(l.Ports) == 0 {
		r.StaleAnnotations = []string{vfreport.Annotation}
	}
	if !l.Offered {
		r.StaleLabels = []string{vfreport.PluginLabel}
		return r
	}
	r.Marks, r.Capacity = map[string]string{vfreport.PluginLabel: "true"}, map[string]int64{}
	for _, port := range l.Ports {
		for _, share := range port.Shares {
			if !layout.IsVFIO(share.Use) || pci.HasIOMMU(h, pci.Function{Address: port.Address}) {
				r.Capacity[share.Resource] += int64(share.VFs.Size())
			}
		}
	}
	return r
}

// Remove puts each port back, but for one whose VFs something still uses.
func (f Feature) Remove(h *host.Host) error {
	h = h.As(owner)
	c, problems := f.transition(h, &settings.Host{})
	if problems != nil {
		return problems
	}
	c.steps = slices.DeleteFunc(c.steps, func(s step) bool {
		use := c.foreignUse(s)
		for i, vf := range s.VFs {
			if pod := c.kubelet.Holders[vf.Address].Pod; s.takes(i) && (pod != "" || layout.IsOpen(h, vf)) {
				use = cmp.Or(use, fmt.Sprintf("%s holds VF %d of %s", cmp.Or(pod, "a program"), i, s.Name()))
			}
		}
		if use != "" {
			h.Log.Warn("%s, so that port keeps its VFs until the next boot", use)
		}
		return use != ""
	})
	_, err := bootloader.Apply(h, bootloader.Request{Owner: owner})
	return errors.Join(err, c.carryOut(feature.Pass{}))
}
