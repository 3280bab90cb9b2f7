// Package rtkernel is the host feature that installs and boots the distribution's real-time kernel.
package rtkernel

import (
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"slices"

	"pinion/pkg/base/kernelargs"
	"pinion/pkg/base/problem"
	"pinion/pkg/config/catalog"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/host/bootloader"
	"pinion/pkg/host/distro"
	"pinion/pkg/kubernetes/feature"
)

const (
	owner    = "realtime-kernel"
	variable = "cpu_tuning_realtime_kernel"
	// realtime matches such a kernel's release on Debian, Ubuntu and the RHEL family.
	realtime = `[-+.]rt([-.0-9]|$)|-realtime`
)

var (
	isRealtime = regexp.MustCompile(realtime).MatchString
	isPackage  = regexp.MustCompile(`^(linux-.*(-rt-|-realtime)|linux-realtime$|kernel-rt)`).MatchString
)

// state exists from before Pinion first touches the host's kernels until it has put them back.
type state struct {
	// Installed says that the host had no real-time kernel before.
	Installed bool `json:"installed,omitempty"`
	// TrialFrom is the boot in which the next one was told to try that kernel.
	TrialFrom string `json:"trial_from,omitempty"`
}

// Feature is cpu_tuning_realtime_kernel.
type Feature struct{}

func isWanted(s *settings.Host) bool { return s.CPUIsolationEnabled && s.CPUTuningRealtimeKernel }

func release(h *host.Host) string { return h.Text("/proc/sys/kernel/osrelease") }

func newest(h *host.Host) (k bootloader.Kernel, found bool) {
	kernels := bootloader.Kernels(h)
	if i := slices.IndexFunc(kernels, func(k bootloader.Kernel) bool { return isRealtime(k.Release) }); i >= 0 {
		return kernels[i], true
	}
	return k, false
}

func packageOf(system distro.OS) string {
	switch {
	case system.Family == catalog.RHEL:
		return "kernel-rt"
	case system.Like("ubuntu"):
		return "linux-image-realtime"
	}
	return "linux-image-rt-" + runtime.GOARCH
}

// onPanic has a kernel that fails start over, which is then on the old one. An operator's own delay will do.
func onPanic(h *host.Host) (bootloader.Request, error) {
	owned, retired, err := bootloader.Owned(h, owner)
	request := bootloader.Request{Owner: owner, Args: kernelargs.Line{"panic=10"}}
	if theirs := kernelargs.Parse(h.Text("/proc/cmdline")).WithKeys("panic"); len(owned)+len(retired) == 0 && len(theirs) > 0 && !theirs.Has("panic=0") {
		request.Args = nil
	}
	return request, err
}

// Check refuses a host on which the kernel cannot be had, or tried safely.
func (Feature) Check(p feature.Pass) (problems problem.List) {
	h := p.Host
	if !isWanted(p.Settings) || isRealtime(release(h)) {
		return nil
	}
	request, err := onPanic(h)
	if err == nil {
		_, err = bootloader.ApplyToRunning(h.DryRun(), request)
	}
	if !slices.ContainsFunc(bootloader.Kernels(h), func(k bootloader.Kernel) bool { return k.Release == release(h) }) {
		err = fmt.Errorf("GRUB's menu does not have the running kernel %s to fall back on", release(h))
	}
	if err := errors.Join(bootloader.CheckBootOnce(h), err); err != nil {
		problems.Add(variable, "install and boot a real-time kernel yourself, which Pinion then leaves alone", "%v", err)
	} else if _, found := newest(h); !found {
		system := distro.Read(h)
		for _, p := range distro.CheckAvailable(h, *p.Settings, system, []string{packageOf(system)}) {
			problems.Add(variable, p.Fix, "%s", p.Message)
		}
	}
	return problems
}

// Apply installs nothing until the node is about to reboot. The kernel becomes the default once the host has come back on it.
func (Feature) Apply(p feature.Pass) (result feature.Result, err error) {
	h := p.Host.As(owner)
	var last state
	known, err := h.LoadState(owner, &last)
	switch running := isRealtime(release(h)); {
	case err != nil, !known && (running || !isWanted(p.Settings)):
		return result, err
	case !isWanted(p.Settings):
		return leave(h, last)
	case running:
		request, err := onPanic(h)
		result.KernelArgs, last.TrialFrom = &request, ""
		return result, errors.Join(err, bootloader.Prefer(h, realtime, false), h.SaveState(owner, last))
	case last.TrialFrom != "" && last.TrialFrom != h.BootID():
		last.TrialFrom = ""
		var problems problem.List
		problems.Add(variable, "read the host's console, then run this again for another trial, or set it to false", "the real-time kernel did not start, and the host is back on %s", release(h))
		return result, errors.Join(bootloader.Prefer(h, realtime, true), h.SaveState(owner, last), problems.On(p.Settings.Name))
	}
	result.NeedsReboot, result.Pending = true, []string{"reboot into the real-time kernel"}
	if p.Window != feature.Rebooting {
		return result, nil
	}
	result.ReadyForReboot = true
	return result, try(h, p.Settings, last)
}

func try(h *host.Host, s *settings.Host, last state) error {
	if last.TrialFrom != "" {
		return nil
	}
	_, found := newest(h)
	last.Installed = last.Installed || !found
	request, err := onPanic(h)
	if err := errors.Join(err, h.SaveState(owner, last)); err != nil {
		return err
	}
	// The default is fixed before the package arrives, which would put itself first. A newer kernel may never have booted.
	proven := "^" + regexp.QuoteMeta(release(h)) + "$"
	if err := bootloader.Prefer(h, proven, false); err != nil {
		return err
	}
	if _, err := bootloader.ApplyToRunning(h, request); err != nil {
		return err
	}
	if system := distro.Read(h); last.Installed {
		if err := distro.Install(h, *s, system, packageOf(system)); err != nil {
			return err
		}
	}
	return h.Log.Do("have the next boot try the real-time kernel", func() error {
		k, found := newest(h)
		if !found {
			return errors.New("the boot menu has no real-time kernel, though its package is installed")
		}
		if err := bootloader.Prefer(h, proven, false); err != nil {
			return err
		}
		if err := bootloader.BootOnce(h, k); err != nil {
			return err
		}
		last.TrialFrom = h.BootID()
		return h.SaveState(owner, last)
	})
}

// leave makes the ordinary kernel the default, and removes the other once the host no longer runs it.
func leave(h *host.Host, last state) (result feature.Result, err error) {
	result.KernelArgs = &bootloader.Request{Owner: owner}
	if isRealtime(release(h)) {
		result.NeedsReboot, result.ReadyForReboot, result.Pending = true, true, []string{"reboot into the ordinary kernel"}
		return result, bootloader.Prefer(h, realtime, true)
	}
	if last.TrialFrom == h.BootID() {
		if err := bootloader.CancelBootOnce(h); err != nil {
			return result, err
		}
	}
	if last.Installed {
		if err := distro.Purge(h, distro.Read(h), isPackage); err != nil {
			return result, err
		}
	}
	if _, err := bootloader.Apply(h, *result.KernelArgs); err != nil {
		return result, err
	}
	if err := bootloader.Prefer(h, "", false); err != nil {
		return result, err
	}
	return result, h.DropState(owner)
}

// Remove leaves a kernel that runs, and has the next boot take the ordinary one.
func (Feature) Remove(h *host.Host) error {
	var last state
	if known, err := h.LoadState(owner, &last); !known {
		return err
	}
	result, err := leave(h.As(owner), last)
	if err != nil || !result.NeedsReboot {
		return err
	}
	h.Log.Warn("the host runs the real-time kernel until it is rebooted; after that, remove that kernel's packages and %s if it is there", bootloader.KernelDropIn)
	_, err = bootloader.Apply(h, *result.KernelArgs)
	return errors.Join(err, h.DropState(owner))
}
