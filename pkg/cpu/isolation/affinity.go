package isolation

import (
	"slices"
	"strings"

	"pinion/pkg/base/kernelargs"
	"pinion/pkg/cpu/isolation/verify"
	"pinion/pkg/host"
)

// affinityConfig stands in for systemd.cpu_affinity where the command line has no room for it.
const affinityConfig = "/etc/systemd/system.conf.d/90-pinion-cpu-isolation.conf"

// poolArgs returns the arguments that isolate the pools. A host that has systemd's affinity among them keeps it there,
// since moving it would cost a reboot.
func poolArgs(h *host.Host, want verify.Want) kernelargs.Line {
	args := kernelargs.Line(want.Plan.KernelArgs(want.Domain))
	owned, _, _ := ownIsolation(h) // Setting the arguments reports a record that cannot be read.
	if affinity := want.Plan.AffinityArg(); !args.AffinityForConfig().IsEmpty() && slices.Concat(owned, running(h).Kernel()).Has(affinity) {
		args = append(args, affinity)
	}
	return args
}

func writeAffinity(h *host.Host, args kernelargs.Line) error {
	if cpus := args.AffinityForConfig(); !cpus.IsEmpty() {
		return writeTemplate(h, affinityConfig, "affinity.conf", cpus)
	}
	_, err := h.Restore(affinityConfig)
	return err
}

// bootedWithoutAffinity reports whether systemd started before it had its file. Its services keep the CPUs that they
// started with, so that takes a reboot just as an argument does.
func bootedWithoutAffinity(h *host.Host, d desired, last state) bool {
	cpus := d.args.AffinityForConfig()
	return !cpus.IsEmpty() && (!strings.HasSuffix(h.Text(affinityConfig), "="+cpus.String()) || last.Next != nil && last.Next.BootID == h.BootID())
}
