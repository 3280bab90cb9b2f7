package hostsetup

import (
	"pinion/pkg/cpu/isolation"
	"pinion/pkg/cpu/pinning"
	"pinion/pkg/cpu/tuning"
	"pinion/pkg/cpu/tuning/rtkernel"
	"pinion/pkg/kubernetes/feature"
	"pinion/pkg/network/multusnode"
	"pinion/pkg/network/resolver"
	"pinion/pkg/network/sriov"
)

// step is one piece of a host's work. It has one of these fields.
type step struct {
	// build is work on a host that is Pinion's own, which an adopted host is spared.
	build func(*Setup) error
	// feature is checked by preflight, applied here, and removed by a reset, which goes from the last to the first.
	feature feature.Feature
	always  func(*Setup) error
	// takeover is only for takeover.yml.
	takeover func(*Setup) error
}

// steps is the order of a host's work.
func steps() []step {
	pools := &isolation.Feature{BeforeNewPools: pinning.Vacate}
	return []step{
		{takeover: (*Setup).claimPrograms},
		{build: (*Setup).changeEngine},
		{build: (*Setup).installPrograms},
		{build: (*Setup).recordTunings},
		{build: (*Setup).recordPodSubnet},
		{build: (*Setup).keepTime},
		{build: (*Setup).setSysctls},
		{build: (*Setup).loadModules},
		{build: (*Setup).keepManagerOff},
		{build: (*Setup).clearPolicyRules},
		{build: (*Setup).installAPIProxy},
		{build: (*Setup).keepSwapOff},
		{takeover: (*Setup).claimKubelet},
		{build: (*Setup).installKubelet},
		{takeover: (*Setup).retireFormerFiles},
		{build: (*Setup).installTimers},

		{feature: pools},
		{feature: tuning.Feature{Isolation: pools}},
		{feature: rtkernel.Feature{}},
		{feature: pinning.Feature{Isolation: pools}},
		{feature: multusnode.Feature{}},
		{feature: sriov.Feature{ExclusiveNodes: exclusiveNodes}},
		{feature: resolver.Feature{}},
		// The boot entries come after every feature's files, so that no kernel starts on files that are behind it.
		{always: (*Setup).prepareBoot},

		{build: (*Setup).label},
		// kubelet restarts once, on all that the steps above have changed.
		{always: (*Setup).settleKubelet},
		{build: (*Setup).awaitMember},
		{build: (*Setup).controlPlane},
		{build: (*Setup).virtualAddress},
	}
}

// Features returns the host features in their order.
func Features() (features []feature.Feature) {
	for _, step := range steps() {
		if step.feature != nil {
			features = append(features, step.feature)
		}
	}
	return features
}

func (n *Setup) take(step step) error {
	switch {
	case step.feature != nil:
		return n.applyFeature(step.feature)
	case step.always != nil:
		return step.always(n)
	case step.takeover != nil && n.Orders.Does().TakesOver:
		return step.takeover(n)
	case step.takeover != nil, n.status.Adopted:
		return nil
	}
	return step.build(n)
}
