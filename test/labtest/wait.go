package labtest

import (
	"testing"
	"time"
)

const pollInterval = 500 * time.Millisecond

// Eventually fails the test, with what it last saw, unless check returns nil within the timeout.
func Eventually(t testing.TB, timeout time.Duration, what string, check func() error) {
	t.Helper()
	for deadline := time.Now().Add(timeout); ; time.Sleep(pollInterval) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("waited %s for %s; last saw: %v", timeout, what, err)
		}
	}
}

// Consistently fails the test unless check returns nil throughout the period.
func Consistently(t testing.TB, period time.Duration, what string, check func() error) {
	t.Helper()
	for start := time.Now(); time.Since(start) < period; time.Sleep(pollInterval) {
		if err := check(); err != nil {
			t.Fatalf("%s held for only %s: %v", what, time.Since(start).Round(time.Second), err)
		}
	}
}
