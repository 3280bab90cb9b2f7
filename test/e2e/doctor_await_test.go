//go:build lab || lifecycle

package e2e

import (
	"fmt"
	"testing"

	"pinion/pkg/cli/doctor"
	"pinion/test/labtest"
)

// doctorAwaitNothing waits until every check is made, and finds not even a warning.
func doctorAwaitNothing(t *testing.T, c *labtest.Cluster, args ...string) {
	t.Helper()
	labtest.Eventually(t, doctorWait, "doctor to find nothing", func() error {
		if r, found := doctorFindings(t, c, func(doctor.Finding) bool { return true }, args...); found != nil || len(r.NotChecked) > 0 || r.Pods == 0 {
			return fmt.Errorf("%+v", r)
		}
		return nil
	})
}
