//go:build lab || lifecycle || vm

package e2e

import "testing"

// scenarioStep runs one of a scenario's ordered steps, and ends the scenario if it fails.
func scenarioStep(t *testing.T, name string, step func(t *testing.T)) {
	t.Helper()
	if !t.Run(name, step) {
		t.FailNow()
	}
}
