//go:build !linux

package knob

import "errors"

func setPriority(int, uint32) error { return errors.ErrUnsupported }
