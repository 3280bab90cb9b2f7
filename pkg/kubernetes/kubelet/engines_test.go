package kubelet_test

import (
	"strings"
	"testing"

	"gotest.tools/v3/golden"

	"pinion/pkg/kubernetes/engine"
)

// The golden files are made with a copy of this list, since engine imports this package.
func TestTheGoldenUnitComesAfterEveryEngine(t *testing.T) {
	want := "After=network-online.target " + strings.Join(engine.Units(), " ") + " pinion-api-proxy.service\n"
	if unit := string(golden.Get(t, "defaults.txt")); !strings.Contains(unit, want) {
		t.Errorf("hosts get %q, and the golden file has:\n%s", want, unit)
	}
}
