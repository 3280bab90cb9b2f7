package cpuplan

import "pinion/pkg/base/cpulist"

const bootCPU = 0

// takeList gives a pool the cores that its list names.
func (p *planner) takeList(pool *pool) {
	online := p.all.CPUs()
	cpus, err := cpulist.ParseFor(pool.asked.CPUs, online.Last())
	if err != nil {
		pool.refuse("is not a list of this machine's CPUs %s: %v", online, err)
		return
	}
	if absent := cpus.Difference(online); !absent.IsEmpty() {
		pool.refuse("names CPUs that are offline or absent (%s; online are %s)", absent, online)
	}
	if taken := cpus.Intersection(online).Difference(p.free.CPUs()); !taken.IsEmpty() {
		pool.refuse("overlaps the exclusive pool on CPUs %s", taken)
	}
	cores := p.free.Touching(cpus)
	if siblings := cores.CPUs().Difference(cpus); !siblings.IsEmpty() {
		pool.refuse("splits physical cores, leaving out their threads %s", siblings)
	}
	boot := cpulist.Of(bootCPU)
	switch {
	case len(cores) == len(p.free):
		pool.refuse("leaves no core for housekeeping")
		cores = cores[1:]
	case pool.name == Exclusive && p.request.Tickless && cores.CPUs().Overlaps(boot):
		pool.refuse("holds the boot CPU %d, which the kernel takes out of nohz_full", bootCPU)
		cores = cores.Outside(boot)
	}
	p.give(pool, cores)
}
