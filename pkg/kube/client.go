// Package kube is Pinion's access to the API server: reads in pages, and writes only where something differs.
package kube

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"pinion/pkg/change"
	"pinion/pkg/names"
)

// ErrNoCluster means that this host has no admin kubeconfig: in check mode, that the cluster is still to be built.
var ErrNoCluster = errors.New("no cluster")

// Client is one connection to a cluster. Its writing methods honour check mode and record to Log.
type Client struct {
	kubernetes.Interface
	Dynamic dynamic.Interface
	Config  *rest.Config
	Log     *change.Log

	mu        sync.Mutex
	resources map[schema.GroupVersionKind]resource
}

// Connect uses $KUBECONFIG, or else the admin kubeconfig of the control-plane host that it runs on.
func Connect(log *change.Log) (*Client, error) {
	path := os.Getenv("KUBECONFIG")
	if path == "" {
		path = names.AdminKubeconfig
	}
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w: %s does not exist; run this on a control-plane host, or set KUBECONFIG", ErrNoCluster, path)
	}
	config, err := clientcmd.BuildConfigFromFlags("", path)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", path, err)
	}
	config.WarningHandler = rest.NoWarnings{}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return patientTransport{next, 90 * time.Second} })
	return New(config, log)
}

// New makes a client from a configuration.
func New(config *rest.Config, log *change.Log) (*Client, error) {
	config = rest.CopyConfig(config)
	config.QPS, config.UserAgent = -1, names.FieldManager // The server's own fairness rules set the pace.
	typed, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	untyped, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	return &Client{Interface: typed, Dynamic: untyped, Config: config, Log: log}, nil
}

// patientTransport rides out an API server's restart or overload. Pinion's writes are applies, patches and deletes,
// which are safe to repeat; a repeated create at worst answers AlreadyExists.
type patientTransport struct {
	next     http.RoundTripper
	patience time.Duration
}

func (t patientTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	deadline := time.Now().Add(t.patience)
	for {
		response, err := t.next.RoundTrip(request)
		unavailable := err != nil || response.StatusCode == http.StatusServiceUnavailable || response.StatusCode == http.StatusGatewayTimeout ||
			// To an eviction, 429 is a disruption budget's answer, which the drain deals with.
			response.StatusCode == http.StatusTooManyRequests && !strings.HasSuffix(request.URL.Path, "/eviction")
		if !unavailable || time.Now().After(deadline) || request.Body != nil && request.GetBody == nil {
			return response, err
		}
		if err == nil {
			_ = response.Body.Close()
		}
		select {
		case <-request.Context().Done():
			return nil, errors.Join(err, context.Cause(request.Context()))
		case <-time.After(500 * time.Millisecond):
		}
		request = request.Clone(request.Context())
		if request.GetBody != nil {
			if request.Body, err = request.GetBody(); err != nil {
				return nil, err
			}
		}
	}
}
