package doctor

import (
	"fmt"
	"time"

	"pinion/pkg/kubernetes/kubeadm"
)

func (e *exam) certificateExpiring() {
	for _, c := range e.Certificates {
		left := time.Until(c.NotAfter)
		if left > kubeadm.ExpiryNotice {
			continue
		}
		f := Finding{
			Severity: Warning, Object: "certificate of " + c.Of,
			Evidence: fmt.Sprintf("It expires on %s, in %d days.", c.NotAfter.UTC().Format(time.DateOnly), max(0, int(left.Hours()/24))),
			Fix:      "Renew the control planes' certificates with the tool that built the cluster, and use the new kubeconfig.",
		}
		if e.managed {
			f.Command = command("ansible-playbook", "renew-certificates.yml")
		}
		e.add(f)
	}
}
