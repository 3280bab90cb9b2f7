//go:build !linux

package cmk

import (
	"errors"

	"pinion/pkg/base/cpulist"
)

// setAffinity lets the controller's programs, which share this package's names, build on macOS.
func setAffinity(cpulist.Set) error { return errors.ErrUnsupported }
