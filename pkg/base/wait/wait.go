// Package wait polls under a deadline, and says what it last saw: while it waits, and when the deadline is missed.
package wait

import (
	"context"
	"errors"
	"fmt"
	"time"
)

type fatalError struct{ error }

func (f fatalError) Unwrap() error { return f.error }

// Fatal marks an error that no further waiting can cure.
func Fatal(err error) error { return fatalError{err} }

// For calls probe until it returns nil. Any other error describes the present state.
// The pause grows from 50 ms to a second, so that short waits end promptly and long ones stay cheap.
func For(ctx context.Context, what string, deadline time.Duration, probe func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, deadline)
	defer cancel()
	seen, done := Announce(ctx, what)
	defer done()
	var last error
	for start := time.Now(); ; {
		err := probe(ctx)
		if err == nil {
			return nil
		}
		if errors.As(err, &fatalError{}) {
			return fmt.Errorf("waiting for %s: %w", what, err)
		}
		if last == nil || ctx.Err() == nil {
			last = err
			seen(err)
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("waited %s for %s; last seen: %w", time.Since(start).Round(time.Second), what, last)
		case <-time.After(min(max(time.Since(start)/20, 50*time.Millisecond), time.Second)):
		}
	}
}
