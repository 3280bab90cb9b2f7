package demand_test

import (
	"errors"
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"pinion/pkg/cpu/demand"
	"pinion/pkg/cpu/pincheck"
)

func TestDemand(t *testing.T) {
	const guaranteed, two = "status: {qosClass: Guaranteed}\n", "{name: app, resources: {requests: {cpu: 2}}}"
	for text, want := range map[string]string{
		guaranteed + "spec: {containers: [" + two + ", {name: log, resources: {requests: {cpu: 100m}}}]}":                                     "[{app 2}] 100 true",
		guaranteed + "spec: {containers: [{name: app, resources: {requests: {cpu: 1500m}}}]}":                                                 "[] 1500 false",
		guaranteed + "spec: {containers: [" + two + "], initContainers: [{name: a, restartPolicy: Always, resources: {requests: {cpu: 1}}}]}": "[{a 1} {app 2}] 0 true",
		guaranteed + "spec: {containers: [" + two + "], initContainers: [{name: a, resources: {requests: {cpu: 3}}}]}":                        "[{app 2}] 1000 true",
		guaranteed + "spec: {containers: [" + two + "], resources: {requests: {cpu: 2}}}":                                                     "[] 2000 false",
		guaranteed + "spec: {containers: [{name: app, resources: {requests: {cpu: 1, pinion.io/exclusive-cores: 1}}}]}":                       "[{app 1}] 0 false",
		"status: {qosClass: Burstable}\nspec: {containers: [" + two + "]}":                                                                    "[] 2000 false",
		"status: {qosClass: Guaranteed, phase: Failed}\nspec: {containers: [" + two + "]}":                                                    "[] 0 false",
	} {
		var pod corev1.Pod
		var part demand.Pod
		if err := errors.Join(yaml.UnmarshalStrict([]byte(text), &pod), yaml.Unmarshal([]byte(text), &part)); err != nil {
			t.Fatal(err)
		}
		for _, d := range []demand.Demand{demand.Of(part), pincheck.Demand(&pod)} {
			if fmt.Sprint(d.Whole, d.OrdinaryMillis, d.Unpinned() != "") != want {
				t.Errorf("%s: got %+v, want %s", text, d, want)
			}
		}
	}
}
