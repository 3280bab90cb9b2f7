package apiclient

import (
	"testing"

	"sigs.k8s.io/yaml"
)

func TestWhatCountsAsADifference(t *testing.T) {
	for _, test := range []struct {
		live, want string
		same       bool
	}{
		{`{a: 1, defaulted: x}`, `{a: 1, dropped: false, empty: []}`, true},
		{`{resources: {limits: {memory: 1Gi}}}`, `{resources: {limits: {memory: 1024Mi}}}`, true},
		{`{kind: Secret, data: {k: dg==}}`, `{kind: Secret, stringData: {k: v}}`, true},
		{`{l: [{n: a}, {n: injected}, {n: b}]}`, `{l: [{n: a}, {n: b}]}`, true},
		{`{l: [b, a]}`, `{l: [a, b]}`, false},
		{`{a: 2}`, `{a: 1}`, false},
		{`{}`, `{a: {b: x}}`, false},
		{`{data: {version: "1.1"}}`, `{data: {version: "1.10"}}`, false},
	} {
		var live, want any
		if yaml.Unmarshal([]byte(test.live), &live) != nil || yaml.Unmarshal([]byte(test.want), &want) != nil || holds(live, want) != test.same {
			t.Errorf("holds(%s, %s) is not %v", test.live, test.want, test.same)
		}
	}
}
