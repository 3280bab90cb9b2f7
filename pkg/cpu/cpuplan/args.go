package cpuplan

import (
	"strings"

	"pinion/pkg/base/cpulist"
)

// argsRoom is what the pools may take of the command line. The kernel holds 2,047 bytes and RHEL 8's grubenv 1,024,
// and the host's own arguments need their share.
const argsRoom = 512

// KernelArgs returns the boot arguments that isolate the plan's pools. With domain, the exclusive cores are also taken
// out of the scheduler's load balancing. The shared pool is only kept free of the host's work: it needs the tick and the balancer.
//
// Long lists take strides. If that is not enough, AffinityArg is left out, and belongs in systemd's configuration.
func (p Plan) KernelArgs(domain bool) []string {
	if len(p.Exclusive)+len(p.Shared) == 0 {
		return []string{}
	}
	for _, spell := range []func(cpulist.Set) string{cpulist.Set.String, cpulist.Set.Strided} {
		if args := append(p.kernelsOwnArgs(domain, spell), p.AffinityArg()); len(strings.Join(args, " ")) <= argsRoom {
			return args
		}
	}
	return p.kernelsOwnArgs(domain, cpulist.Set.Strided)
}

// AffinityArg keeps systemd and its services on housekeeping. systemd reads no strides.
func (p Plan) AffinityArg() string { return "systemd.cpu_affinity=" + p.Housekeeping.CPUs().String() }

func (p Plan) kernelsOwnArgs(domain bool, spell func(cpulist.Set) string) (args []string) {
	if exclusive := spell(p.Exclusive.CPUs()); exclusive != "" {
		flags := "managed_irq,"
		if domain {
			flags += "domain,"
		}
		args = append(args, "isolcpus="+flags+exclusive, "nohz_full="+exclusive, "rcu_nocbs="+exclusive)
	}
	return append(args, "irqaffinity="+spell(p.Housekeeping.CPUs()))
}
