//go:build !linux

package cmk

import (
	"errors"

	"k8s.io/utils/cpuset"
)

// setAffinity lets the controller's programs, which share this package's names, build on macOS.
func setAffinity(cpuset.CPUSet) error { return errors.ErrUnsupported }
