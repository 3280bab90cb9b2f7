package sriov

import (
	"errors"
	"slices"

	"pinion/pkg/base/kernelargs"
	"pinion/pkg/base/problem"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/host/bootloader"
	"pinion/pkg/host/distro"
	"pinion/pkg/network/sriov/layout"
	"pinion/pkg/network/sriov/pci"
)

// The firmware describes Intel's IOMMU in the first of these tables, and AMD's in the second. Linux turns AMD's on by itself.
const intelTable, amdTable = "/sys/firmware/acpi/tables/DMAR", "/sys/firmware/acpi/tables/IVRS"

// lacksIOMMU reports whether some VF cannot have vfio-pci in this boot.
func lacksIOMMU(h *host.Host, l layout.Layout) bool {
	return slices.ContainsFunc(l.Ports, func(p layout.Port) bool {
		return (layout.Layout{Ports: []layout.Port{p}}).Has(layout.IsVFIO) && !pci.HasIOMMU(h, pci.Function{Address: p.Address})
	})
}

// iommuArgs returns none where the IOMMU is on without Pinion. involved says that it has or had some in the boot entries.
func iommuArgs(h *host.Host, s *settings.Host, want layout.Layout) (request bootloader.Request, involved bool, err error) {
	owned, retired, err := bootloader.Owned(h, owner)
	request.Owner, request.Replace, involved = owner, s.CPUIsolationReplaceExisting, len(owned)+len(retired) > 0
	if !want.Has(layout.IsVFIO) || !involved && !lacksIOMMU(h, want) {
		return request, involved, err
	}
	request.Args = kernelargs.Line{"intel_iommu=on"}
	// Passing the host's own devices through spares them the translation. The operator's choice of that stays.
	if slices.Concat(owned, retired).Has("iommu=pt") || len(running(h).WithKeys("iommu", "iommu.passthrough")) == 0 {
		request.Args = append(request.Args, "iommu=pt")
	}
	return request, true, err
}

func running(h *host.Host) kernelargs.Line { return kernelargs.Parse(h.Text("/proc/cmdline")) }

func checkVFIO(h *host.Host, s *settings.Host, want layout.Layout) (problems problem.List) {
	if !want.Has(layout.IsVFIO) {
		return nil
	}
	if !h.Exists(pci.Bus+"/drivers/"+layout.VFIO) && !distro.ReadModules(h).Has(layout.VFIO) {
		problems.Add(variable, "install the kernel's package of extra modules, or remove driver", "needs vfio-pci, which the running kernel lacks")
	}
	if !lacksIOMMU(h, want) {
		return problems
	}
	const needs = "vfio-pci needs an IOMMU, "
	off := slices.DeleteFunc(kernelargs.Line{"iommu=off", "amd_iommu=off"}, func(arg string) bool { return !running(h).Has(arg) })
	switch {
	case !h.Exists(intelTable) && !h.Exists(amdTable):
		problems.Add(variable, "turn VT-d, AMD-Vi or the SMMU on in the BIOS, or remove driver", needs+"and the firmware has none")
	case len(off) > 0:
		problems.Add(variable, "remove that kernel argument, and reboot", needs+"which %s turns off", off)
	case !h.Exists(intelTable) || running(h).Has("intel_iommu=on"):
		problems.Add(variable, "see what `dmesg | grep -i -e dmar -e iommu` says", needs+"which the kernel has failed to start")
	default:
		request, _, err := iommuArgs(h, s, want)
		if err == nil {
			_, err = bootloader.ApplyToRunning(h.DryRun(), request)
		}
		if manual, is := errors.AsType[*bootloader.ManualError](err); is {
			problems.Add(variable, manual.Fix(), needs+"and %s", manual.Reason())
		} else if err != nil {
			problems.Add(variable, "take those arguments away, or set cpu_isolation_replace_existing", needs+"and so %s, but %v", request.Args, err)
		}
	}
	return problems
}
