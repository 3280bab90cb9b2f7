package protocol

import (
	"context"
	"os"
	"time"

	"github.com/google/renameio/v2"

	"pinion/pkg/base/wait"
)

// progressVariable names the file from which the action plugin shows a module's long waits. Ansible hands over a
// command's output only at its end.
const progressVariable = "PINION_PROGRESS_FILE"

// publishProgress keeps that file in step with the waits under the returned context, until stop removes it.
func publishProgress(ctx context.Context) (watched context.Context, stop func()) {
	path := os.Getenv(progressVariable)
	if path == "" {
		return ctx, func() {}
	}
	var progress wait.Progress
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		// A run goes on without its commentary, so no error here counts.
		defer func() { _ = os.Remove(path) }()
		for {
			select {
			case <-stopping:
				return
			case <-time.After(2 * time.Second):
			}
			if text := progress.Describe(8 * time.Second); text != "" {
				_ = renameio.WriteFile(path, []byte(text), 0o600)
			} else {
				_ = os.Remove(path)
			}
		}
	}()
	return progress.Watch(ctx), func() { close(stopping); <-stopped }
}
