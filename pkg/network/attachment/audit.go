package attachment

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// Status is one attachment as Multus reported it when it set up the pod's sandbox.
type Status struct {
	Name string `json:"name"`
	// Interface is empty for a device with no link, such as one bound to vfio.
	Interface string   `json:"interface"`
	IPs       []string `json:"ips"`
	MAC       string   `json:"mac"`
	Default   bool     `json:"default"`
}

// Statuses returns the attachments of the pod's current sandbox. There are none if that sandbox bypassed Multus.
func Statuses(pod *corev1.Pod) ([]Status, error) {
	text := pod.Annotations[StatusKey]
	if text == "" {
		return nil, nil
	}
	var statuses []Status
	if err := json.Unmarshal([]byte(text), &statuses); err != nil {
		return nil, fmt.Errorf("read %s: %w", StatusKey, err)
	}
	if stale(statuses, pod.Status.PodIP) {
		return nil, nil
	}
	return statuses, nil
}

// stale reports whether the statuses describe an earlier sandbox: nothing clears the annotation
// when a reboot replaces the sandbox, but the pod's address changes.
func stale(statuses []Status, podIP string) bool {
	current, err := netip.ParseAddr(podIP)
	if err != nil {
		return false
	}
	compared := false
	for _, s := range statuses {
		for _, text := range s.IPs {
			if ip, err := netip.ParseAddr(text); err == nil && ip == current {
				return false
			}
			compared = compared || s.Default
		}
	}
	return compared
}

// Missing returns the attachments that a running pod asked for and lacks.
// A pod that is not running, or is on the host's network, lacks none.
func Missing(pod *corev1.Pod) ([]Request, error) {
	if pod.Spec.HostNetwork || pod.Status.Phase != corev1.PodRunning || pod.DeletionTimestamp != nil {
		return nil, nil
	}
	return Unmet(pod)
}

// Unmet returns the pod's requests that its status does not answer, whatever its phase.
func Unmet(pod *corev1.Pod) ([]Request, error) {
	requests, err := Parse(pod.Annotations[NetworksKey], pod.Namespace)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", NetworksKey, err)
	}
	if len(requests) == 0 {
		return nil, nil
	}
	statuses, err := Statuses(pod)
	if err != nil {
		return nil, err
	}
	take := func(r Request, link string) bool {
		i := slices.IndexFunc(statuses, func(s Status) bool {
			// Multus 3.6 and older leave the namespace out.
			return (s.Name == r.Network() || s.Name == r.Name) && s.Interface == link
		})
		if i >= 0 {
			statuses = slices.Delete(statuses, i, i+1)
		}
		return i >= 0
	}
	return slices.DeleteFunc(requests, func(r Request) bool { return take(r, r.Interface) || take(r, "") }), nil
}
