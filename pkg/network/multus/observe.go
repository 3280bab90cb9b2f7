package multus

import corev1 "k8s.io/api/core/v1"

// Placement returns the node that a DaemonSet's pod is for, and what keeps the pod from being ready, if anything does.
func Placement(pod *corev1.Pod) (node string, trouble error) { return targetOf(pod), podReady(pod) }

// InHandover reports whether a node is in mid-takeover, and so has an older Multus pod beside Pinion's.
func InHandover(node *corev1.Node) bool { return len(withoutPrefix(node, handoverPrefix)) > 0 }

// Off reports whether Multus was taken off the node on purpose.
func (p Proof) Off() bool { return p.Mode == modeOff }
