package node

import (
	"slices"
	"strings"

	"pinion/pkg/ansible/protocol"
	"pinion/pkg/kubernetes/kubeadm"
	"pinion/pkg/lifecycle/plan"
)

var nodeRebootModule = protocol.Define(protocol.Spec{
	Name:        "node_reboot",
	Summary:     "Reboot a host and wait for it",
	Description: []string{"Needs no Python on the host. It fails when the host is not back, with a new boot id and its start-up finished, within reboot_timeout."},
}, func(call *protocol.Call, in struct{ Orders plan.Orders }) (none protocol.None, err error) {
	h := thisHost(call)
	boot, before := h.BootID(), ""
	asked, err := call.State(&before)
	if err != nil {
		return none, err
	}
	if !asked {
		if len(in.Orders.Proxy.Backends) > 1 {
			if err := kubeadm.StepDown(h); err != nil {
				call.Log.Warn("the API server may drop requests as the host goes down: %v", err)
			}
		}
		// The delay lets this answer out before sshd goes.
		if err := h.Run("systemd-run", "--on-active=1", "--timer-property=AccuracySec=100ms", "systemctl", "reboot"); err != nil || call.Log.Check {
			return none, err
		}
		before = boot
	} else if state, _ := h.Query("systemctl", "is-system-running"); boot != before && !slices.Contains([]string{"initializing", "starting"}, strings.TrimSpace(state)) {
		return none, nil
	}
	call.Again(call.HostName+" to come back from its reboot (reboot_timeout); look at its console", in.Orders.RebootTimeout, before)
	return none, nil
})
