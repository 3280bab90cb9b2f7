// Package apiclient is Pinion's access to the API server: reads in pages, and writes only where something differs.
package apiclient

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"pinion/pkg/base/change"
	"pinion/pkg/base/names"
)

// ErrNoCluster means that this host has no admin kubeconfig: in check mode, that the cluster is still to be built.
var ErrNoCluster = errors.New("no cluster")

// Client is one connection to a cluster. Its writing methods honour check mode and record to Log.
type Client struct {
	kubernetes.Interface
	Dynamic  dynamic.Interface
	Metadata metadata.Interface
	// Config holds its certificates as data, also where they came from files.
	Config *rest.Config
	Log    *change.Log

	mu        sync.Mutex
	resources map[schema.GroupVersionKind]metav1.APIResource
}

// Connect uses $KUBECONFIG, or else the admin kubeconfig of the control-plane host that it runs on.
func Connect(log *change.Log) (*Client, error) {
	path := cmp.Or(os.Getenv("KUBECONFIG"), names.AdminKubeconfig)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w: %s does not exist; run this on a control-plane host, or set KUBECONFIG", ErrNoCluster, path)
	}
	config, err := clientcmd.BuildConfigFromFlags("", path)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", path, err)
	}
	config.WarningHandler, config.Timeout = rest.NoWarnings{}, 3*time.Minute
	if path == names.AdminKubeconfig && config.Proxy == nil {
		// A control plane reaches its own load balancer directly, whatever proxy the login has for the internet.
		config.Proxy = http.ProxyURL(nil)
	}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return patientTransport{next, 90 * time.Second} })
	return New(config, log)
}

// New makes a client from a configuration.
func New(config *rest.Config, log *change.Log) (*Client, error) {
	config = rest.CopyConfig(config)
	config.QPS, config.UserAgent = -1, names.FieldManager // The server's own fairness rules set the pace.
	if err := rest.LoadTLSFiles(config); err != nil {
		return nil, err
	}
	typed, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	untyped, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	heads, err := metadata.NewForConfig(config)
	return &Client{Interface: typed, Dynamic: untyped, Metadata: heads, Config: config, Log: log}, err
}

// WithLog returns the same connection with another log, to try a change out or to leave it unreported.
func (c *Client) WithLog(log *change.Log) *Client {
	return &Client{Interface: c.Interface, Dynamic: c.Dynamic, Metadata: c.Metadata, Config: c.Config, Log: log}
}
