package pincheck

import (
	"encoding/json"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"pinion/pkg/base/cpulist"
	"pinion/pkg/base/names"
	"pinion/pkg/config/settings"
	"pinion/pkg/cpu/agentreport"
)

func TestNode(t *testing.T) {
	type world struct {
		s      settings.Host
		node   corev1.Node
		report agentreport.Report
		asks   []Request
	}
	for want, edit := range map[string]func(*world){
		"":                              func(*world) {},
		"is false, but the Node has":    func(w *world) { w.s.CPUIsolationEnabled = false },
		"the node runs cpuset and none": func(w *world) { w.report.Mode = "none" },
		"check irq: on 0-3":             func(w *world) { w.report.Checks = []agentreport.Check{{Name: "irq", Detail: "on 0-3"}} },
		"but the label":                 func(w *world) { w.node.Labels = nil },
		"but the Node has 0":            func(w *world) { w.node.Status.Allocatable = nil },
		"container abc can run on":      func(w *world) { w.report.Intruders = []agentreport.Intruder{{ID: "abc", CPUs: cpulist.Of(1)}} },
		"under a CPU limit of 100m":     func(w *world) { w.report.Throttled = []agentreport.Throttled{{LimitMillis: 100}} },
		"but runs on 0":                 func(w *world) { w.report.Displaced = []agentreport.Displaced{{On: cpulist.Of(0)}} },
		"cannot see where containers run: no kubelet": func(w *world) { w.report.Unaudited = "no kubelet" },
		"and kubelet gave it none":                    func(w *world) { w.asks = []Request{{Resource: names.ExclusiveCores, Amount: 1}} },
		"which the node does not have": func(w *world) {
			w.s.CPUIsolationEnabled, w.node.Labels, w.asks = false, nil, []Request{{Resource: names.ExclusiveCores, Amount: 1}}
		},
		"format version 9": func(w *world) { w.report.Version = 9 },
	} {
		w := world{s: settings.Defaults()}
		w.s.CPUIsolationEnabled, w.s.CPUIsolationMethod = true, "cpuset"
		w.report = agentreport.Report{Version: agentreport.Version, Mode: "agent", Method: "cpuset", Offered: map[string]int{names.ExclusiveCores: 1}}
		w.node.Labels = map[string]string{names.IsolationLabel: "cpuset"}
		w.node.Status.Allocatable = corev1.ResourceList{names.ExclusiveCores: resource.MustParse("1")}
		edit(&w)
		text, err := json.Marshal(w.report)
		if err != nil {
			t.Fatal(err)
		}
		w.node.Annotations = map[string]string{agentreport.Annotation: string(text)}
		got := Node(w.s, &w.node, w.asks)
		if want == "" && len(got) > 0 || want != "" && (len(got) != 1 || !strings.Contains(got[0].Message, want)) {
			t.Errorf("got %v, want one problem with %q", got, want)
		}
	}
}

func TestNodeWithNoAgent(t *testing.T) {
	s := settings.Defaults()
	if got := Node(s, &corev1.Node{}, nil); len(got) > 0 {
		t.Errorf("a node with no isolation has %v", got)
	}
	s.CPUIsolationEnabled = true
	if got := Node(s, &corev1.Node{}, nil); len(got) != 1 || !strings.Contains(got[0].Message, "no agent has reported") {
		t.Errorf("got %v", got)
	}
}
