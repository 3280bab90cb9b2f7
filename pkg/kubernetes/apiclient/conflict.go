package apiclient

import (
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
)

// RetryOnConflict repeats a read and its write for longer than the burst of writes that a new Node or DaemonSet gets
// from its controllers. client-go's own four attempts are too few for that.
func RetryOnConflict(attempt func() error) error {
	return retry.RetryOnConflict(wait.Backoff{Steps: 30, Duration: 10 * time.Millisecond, Factor: 1.2, Jitter: 1}, attempt)
}

// IgnoreNotFound is for a request whose object may well be gone.
func IgnoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
