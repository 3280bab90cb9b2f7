package isolation

import (
	"embed"
	"errors"
	"slices"

	"golang.org/x/sys/unix"

	"pinion/pkg/base/cpulist"
	"pinion/pkg/base/names"
	"pinion/pkg/cpu/isolation/verify"
	"pinion/pkg/cpu/topology"
	"pinion/pkg/host"
	"pinion/pkg/host/rendered"
)

//go:embed templates
var templates embed.FS

const (
	bootSettings   = "/etc/tmpfiles.d/pinion-cpu-isolation.conf"
	irqbalanceEnv  = names.ConfigDir + "/irqbalance.env"
	irqbalanceUnit = "irqbalance.service"
	cgroupRoot     = "/sys/fs/cgroup"
)

// hostGroup is a cgroup, with the section that its unit file has.
type hostGroup struct{ unit, section string }

// hostGroups are the cgroups of everything but pods.
var hostGroups = []hostGroup{{"init.scope", "Scope"}, {"system.slice", "Slice"}, {"user.slice", "Slice"}, {"machine.slice", "Slice"}}

var irqbalance = host.Service{Unit: irqbalanceUnit, Inputs: []string{irqbalanceEnv}}

func dropIn(unit string) string {
	return names.UnitDir + "/" + unit + ".d/50-pinion-cpu-isolation.conf"
}

func cpusetOf(unit string) string { return cgroupRoot + "/" + unit + "/cpuset.cpus" }

func writeTemplate(h *host.Host, path, template string, data any) error {
	return rendered.Write(h, templates, map[string]string{path: template}, data)
}

// writeFiles stores what makes the next boot follow the plan. The host's groups get cpusets beside the kernel argument
// too, since that only sets an affinity, which a container or a virtual machine widens.
func writeFiles(h *host.Host, d desired) error {
	housekeeping, pools := d.Plan.Housekeeping.CPUs(), d.Plan.Isolated()
	err := errors.Join(
		writeTemplate(h, bootSettings, "tmpfiles.conf", map[string]any{"Workqueues": verify.WorkqueueMask, "Mask": housekeeping.Mask(), "Pages": d.afterBoot}),
		writeTemplate(h, irqbalanceEnv, "irqbalance.env", pools),
		writeTemplate(h, dropIn(irqbalanceUnit), "irqbalance.conf", irqbalanceEnv),
		writeAffinity(h, d.args),
	)
	for _, group := range hostGroups {
		if verify.HasCpusets(h.Root) {
			err = errors.Join(err, writeTemplate(h, dropIn(group.unit), "cgroup.conf", map[string]any{"Section": group.section, "CPUs": housekeeping}))
		} else {
			err = errors.Join(err, releaseGroup(h, group.unit))
		}
	}
	return err
}

// confineHost moves the running host's own work onto housekeeping.
func confineHost(h *host.Host, d desired) error {
	housekeeping := d.Plan.Housekeeping.CPUs()
	if err := setWorkqueues(h, housekeeping); err != nil {
		return err
	}
	// systemd sets a group's cpuset when it reloads, and creates user.slice with the first login.
	if verify.HasCpusets(h.Root) && slices.ContainsFunc(hostGroups, func(group hostGroup) bool {
		return h.Exists(cgroupRoot+"/"+group.unit) && h.Text(cpusetOf(group.unit)) != housekeeping.String()
	}) {
		if err := h.Run("systemctl", "daemon-reload"); err != nil {
			return err
		}
	}
	stale, err := h.Stale(irqbalance)
	if err != nil || !stale {
		return err
	}
	return errors.Join(restartIRQBalance(h), h.MarkFresh(irqbalance))
}

func restartIRQBalance(h *host.Host) error {
	if !h.Unit(irqbalanceUnit).Active {
		return nil
	}
	if err := h.Run("systemctl", "daemon-reload"); err != nil {
		return err
	}
	return h.WithJournal(h.Run("systemctl", "try-restart", irqbalanceUnit), irqbalanceUnit)
}

// releaseGroup gives a cgroup all CPUs again. Dropping the setting is not enough: the kernel refuses to empty a cpuset in use.
func releaseGroup(h *host.Host, unit string) error {
	if !h.Exists(dropIn(unit)) {
		return nil
	}
	if h.Text(cpusetOf(unit)) != "" {
		if err := h.EditKernelValue(cpusetOf(unit), h.Text(topology.CPUDir+"/possible")); err != nil {
			return err
		}
	}
	_, err := h.Restore(dropIn(unit))
	return err
}

// setWorkqueues leaves a read-only /sys alone: a container's kernel is not its own.
func setWorkqueues(h *host.Host, cpus cpulist.Set) error {
	if have, err := cpulist.ParseMask(h.Text(verify.WorkqueueMask)); err == nil && have.Equal(cpus) || !writable(h, verify.WorkqueueMask) {
		return nil
	}
	return h.EditKernelValue(verify.WorkqueueMask, cpus.Mask())
}

func writable(h *host.Host, path string) bool { return unix.Access(h.Path(path), unix.W_OK) == nil }
