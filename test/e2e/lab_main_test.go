//go:build lab || vm || lifecycle || drills || bench || conformance

// Package e2e tests Pinion as an operator uses it, on the nodes of the lab. Its suites need root, and build tags choose them.
package e2e

import (
	"os"
	"testing"

	"pinion/test/labtest"
)

func TestMain(m *testing.M) { os.Exit(labtest.Main(m)) }
