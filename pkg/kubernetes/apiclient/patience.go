package apiclient

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
)

// patientTransport rides out an API server's restart or overload. Pinion's writes are applies, patches and deletes,
// which are safe to repeat; a repeated create at worst answers AlreadyExists.
type patientTransport struct {
	next     http.RoundTripper
	patience time.Duration
}

func (t patientTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	deadline, seenReady := time.Now().Add(t.patience), false
	for {
		response, err := t.next.RoundTrip(request)
		// A server that has just started forbids everything until it has read the roles, and one without its etcd
		// answers 500. Such an answer counts only if the server was ready before the request.
		doubtful := err == nil && !seenReady && (response.StatusCode == http.StatusForbidden || response.StatusCode == http.StatusInternalServerError)
		again := err != nil || doubtful || busy(request, response)
		if !again || time.Now().After(deadline) || request.Body != nil && request.GetBody == nil {
			return response, err
		}
		if err == nil {
			_ = response.Body.Close()
		}
		if seenReady = doubtful && t.ready(request); !seenReady {
			select {
			case <-request.Context().Done():
				return nil, errors.Join(err, context.Cause(request.Context()))
			case <-time.After(500 * time.Millisecond):
			}
		}
		request = request.Clone(request.Context())
		if request.GetBody != nil {
			if request.Body, err = request.GetBody(); err != nil {
				return nil, err
			}
		}
	}
}

func busy(request *http.Request, response *http.Response) bool {
	code := response.StatusCode
	return code == http.StatusServiceUnavailable || code == http.StatusGatewayTimeout ||
		// To an eviction, 429 is a disruption budget's answer, which the drain deals with.
		code == http.StatusTooManyRequests && !strings.HasSuffix(request.URL.Path, "/eviction")
}

// ready asks the server of a request, with that request's credentials.
func (t patientTransport) ready(request *http.Request) bool {
	probe := request.Clone(request.Context())
	probe.Method, probe.Body, probe.ContentLength = http.MethodGet, nil, 0
	probe.URL.Path, probe.URL.RawPath, probe.URL.RawQuery = "/readyz", "", ""
	response, err := t.next.RoundTrip(probe)
	if err != nil {
		return false
	}
	_ = response.Body.Close()
	return response.StatusCode == http.StatusOK
}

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
