package sriov

import (
	"fmt"
	"slices"

	"pinion/pkg/base/ordered"
	"pinion/pkg/base/problem"
	"pinion/pkg/kubernetes/feature"
	"pinion/pkg/network/sriov/layout"
	"pinion/pkg/network/sriov/pci"
)

// transition is the way from the layout that a host has to the one that it is to have.
type transition struct {
	layout.Kernel
	last, want layout.Layout
	// steps are those of the ports that differ in any way.
	steps []step
	// kubelet is asked only where there are steps. It is empty where kubelet does not answer, and unasked then says why.
	kubelet layout.Kubelet
	unasked error
}

// step is one port's part. last or want is the zero Port for one that comes or goes.
type step struct {
	pci.Port
	last, want layout.Port
	// disturbs is true where the port's pods must go first. bounces is true where all must, since the host itself uses
	// the port, whose link some drivers take down for the step.
	disturbs, bounces bool
}

func newTransition(k layout.Kernel, last, want layout.Layout, ask func() (layout.Kubelet, error)) transition {
	c := transition{Kernel: k, last: last, want: want}
	var addresses []string
	for _, p := range slices.Concat(last.Ports, want.Ports) {
		addresses = append(addresses, p.Address)
	}
	for _, address := range ordered.Unique(addresses) {
		var s step
		s.Port, _ = pci.PortAt(k.Host, address)
		s.last, _ = last.Port(address)
		s.want, _ = want.Port(address)
		dry := k.DryRun()
		_, _ = s.giveBack(dry), s.make(dry) // What fails now fails again when it is done.
		// Switching a port on costs its pods nothing.
		changes := len(dry.Log.Entries())
		if !s.Up && s.want.Address != "" {
			changes--
		}
		moves := s.has(func(vf int) bool { return s.last.Use(vf).Resource != "" && s.last.Use(vf) != s.want.Use(vf) })
		gains := s.has(func(vf int) bool { return s.last.Use(vf) != s.want.Use(vf) })
		newMTU := s.MTU < s.want.MTU() || s.MTU == s.last.MTU() && s.MTU > max(s.want.MTU(), s.last.Found.MTU)
		s.bounces = (s.recounts() || newMTU) && layout.UseByHost(k.Host, s.Function) != ""
		if s.disturbs = s.bounces || len(s.VFs) > 0 && (changes > 0 || moves); dry.Log.Changed() || gains || s.last.Address != s.want.Address || last.Offered != want.Offered {
			c.steps = append(c.steps, s)
		}
	}
	if !slices.ContainsFunc(c.steps, func(s step) bool { return len(s.VFs) > 0 }) {
		return c
	}
	c.kubelet, c.unasked = ask()
	for i, s := range c.steps {
		// kubelet would give such a VF out a second time, under its new name.
		c.steps[i].disturbs = s.disturbs || s.has(func(vf int) bool {
			held, resource := c.kubelet.Holders[s.VFs[vf].Address].Resource, s.want.Use(vf).Resource
			return want.Offered && held != "" && resource != "" && held != resource
		})
	}
	return c
}

// has reports whether any VF that the port has now passes.
func (s step) has(passes func(vf int) bool) bool {
	for vf := range s.VFs {
		if passes(vf) {
			return true
		}
	}
	return false
}

func (s step) giveBack(k layout.Kernel) error {
	if s.last.Address == "" {
		return nil
	}
	return k.GiveBack(s.last, s.want)
}

func (s step) make(k layout.Kernel) error {
	if s.want.Address == "" {
		return nil
	}
	return k.Make(s.want)
}

// recounts reports whether all of the port's VFs go.
func (s step) recounts() bool {
	if s.want.Address == "" {
		return !s.last.Others && len(s.VFs) != len(s.last.Found.VFs)
	}
	return !s.want.Others && len(s.VFs) != s.want.Count
}

// takes reports whether the step removes a VF, gives it another driver, or offers it to pods.
func (s step) takes(i int) bool {
	had, gets := s.last.Use(i), s.want.Use(i)
	before := layout.Usual
	if len(s.last.Found.VFs) == len(s.VFs) {
		before = s.last.Found.VFs[i]
	}
	return s.recounts() || gets.Resource != "" && (had.Resource == "" || !gets.Fits(s.VFs[i].Driver)) ||
		gets.Resource == "" && had.Driver != "" && !before.Fits(s.VFs[i].Driver)
}

// foreignUse says what, other than a pod, would lose a VF by the step, or is "".
func (c transition) foreignUse(s step) string {
	for i, vf := range s.VFs {
		if !s.takes(i) {
			continue
		}
		use := layout.UseByHost(c.Host, vf)
		if layout.IsOpen(c.Host, vf) && c.unasked == nil && c.kubelet.Holders[vf.Address].Pod == "" {
			use = "is open in a program that is no pod"
		}
		if use != "" {
			return fmt.Sprintf("VF %d of %s, %s, %s", i, s.Name(), vf.Name(), use)
		}
	}
	return ""
}

// check refuses to take a VF from the host itself, or from another device plugin.
func (c transition) check() (problems problem.List) {
	for _, s := range c.steps {
		if use := c.foreignUse(s); use != "" {
			problems.Add(variable, fmt.Sprintf("keep the port at its %d VFs and leave that one out with range, or end that use of it", len(s.VFs)), "this change would cut off %s", use)
		}
		for i, vf := range s.VFs {
			theirs := c.kubelet.Offered[vf.Address]
			if c.want.Offered && theirs != "" && s.want.Use(i).Resource != "" && (!c.last.Offered || s.last.Use(i).Resource == "") && !c.owesRestart() {
				problems.Add("sriov_device_plugin_enabled", "remove that plugin, or set this to false", "another device plugin offers the VFs of %s, as %s", s.Name(), theirs)
				break
			}
		}
		if s.bounces {
			c.Log.Warn("%s: %s %s, and its driver may take the link down for some seconds, so a running node is drained first", variable, s.Name(), layout.UseByHost(c.Host, s.Function))
		}
	}
	return problems
}

// disturbed names the ports whose pods must go, and those pods.
func (c transition) disturbed() (ports, holders []string, users *feature.Users) {
	users = &feature.Users{}
	for _, s := range c.steps {
		if !s.disturbs {
			continue
		}
		ports = append(ports, s.Name())
		for i, vf := range s.VFs {
			holder := c.kubelet.Holders[vf.Address]
			holders = append(holders, holder.Pod)
			users.Resources = append(users.Resources, s.last.Use(i).Resource, holder.Resource, c.kubelet.Offered[vf.Address])
		}
	}
	holders, users.Resources = distinct(holders), distinct(users.Resources)
	for _, holder := range c.kubelet.Holders {
		if slices.Contains(users.Resources, holder.Resource) && !slices.Contains(holders, holder.Pod) {
			users.Spared = append(users.Spared, holder.Pod)
		}
	}
	users.Spared = distinct(users.Spared)
	return ports, holders, users
}

func distinct(texts []string) []string {
	return slices.DeleteFunc(ordered.Unique(texts), func(text string) bool { return text == "" })
}
