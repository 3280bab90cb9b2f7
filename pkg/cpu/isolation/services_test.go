package isolation

import (
	"testing"

	"pinion/pkg/cpu/isolation/verify"
	"pinion/pkg/kubernetes/feature"
)

func TestEveryHostSliceIsConfinedUnderBothMethods(t *testing.T) {
	for _, method := range []string{verify.MethodKernel, verify.MethodCpuset} {
		m := newMachine(t)
		m.settings.CPUIsolationMethod = method
		m.apply(feature.Rebooting)
		m.Boot()
		m.apply(feature.Rebooting)
		for _, unit := range []string{"init.scope", "system.slice", "user.slice", "machine.slice"} {
			m.wantIn(dropIn(unit), "AllowedCPUs=0,2-4,6-7")
		}
		m.wantIn(cpusetOf("system.slice"), "0,2-4,6-7")
	}
}

func TestANodeThatOnlyItsArgumentsConfineGetsCpusetsWithNoDrain(t *testing.T) {
	m := newMachine(t)
	m.apply(feature.Rebooting)
	m.Boot()
	m.apply(feature.Rebooting)
	for _, group := range hostGroups {
		m.Remove(dropIn(group.unit))
	}
	m.Write(map[string]string{cpusetOf("system.slice"): ""})
	m.want(m.apply(feature.Busy), "configured running")
	m.wantIn(dropIn("machine.slice"), "AllowedCPUs=0,2-4,6-7")
	m.wantIn(cpusetOf("system.slice"), "0,2-4,6-7")
}
