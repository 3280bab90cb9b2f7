package protocol

import (
	"context"
	"errors"

	"golang.org/x/sys/unix"
)

// Attended returns a context that also ends once nobody reads the module's answer, as after Ctrl-C.
// A module otherwise outlives its run, which is wrong for one that waits for its chance to delete something.
func (c *Call) Attended() (ctx context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(c.Ctx)
	go func() {
		// With no event asked for, only the reader's end counts.
		for answer := []unix.PollFd{{Fd: int32(unix.Stdout)}}; ctx.Err() == nil; {
			if closed, _ := unix.Poll(answer, 1000); closed > 0 { // After a signal, it polls again.
				cancel(errors.New("the run has ended"))
			}
		}
	}()
	return ctx, func() { cancel(nil) }
}
