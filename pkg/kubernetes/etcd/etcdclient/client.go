// Package etcdclient talks to the etcd of the control plane or the member that it runs on. It speaks etcd's JSON gateway:
// a host then needs no etcdctl, and etcd's own client would make pinion-node an eighth larger.
package etcdclient

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"time"

	"pinion/pkg/base/webcall"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/etcd/etcdpki"
	"pinion/pkg/kubernetes/kubelet"
	"pinion/pkg/kubernetes/staticpod"
)

// Client talks to the members of one etcd.
type Client struct {
	via http.RoundTripper
	// url is that of the member which is asked.
	url string
}

// EnvFile has the settings of a member that runs as a service.
const EnvFile = "/etc/etcd.env"

// Env reads that file, also while a restore keeps it from the service.
func Env(h *host.Host) map[string]string {
	text, err := h.ReadFile(EnvFile)
	if err != nil {
		text, _ = h.As(staticpod.RestoreOwner).ReadDisplaced(EnvFile) // Without a copy there is no member.
	}
	return kubelet.ParseEnvironment(string(text))
}

// Connect asks the host's stacked member. Where there is none, it asks a healthy one of its API server's, or else its own service.
func Connect(h *host.Host) (Client, error) {
	if pod := staticpod.Read(h, staticpod.Etcd); pod.Exists() {
		flags := pod.Flags()
		dir := filepath.Dir(flags["trusted-ca-file"])
		local, _, _ := strings.Cut(flags["listen-client-urls"], ",")
		return connect(h, local, flags["trusted-ca-file"], etcdpki.Pair{Certificate: dir + "/healthcheck-client.crt", Key: dir + "/healthcheck-client.key"})
	}
	server := staticpod.Read(h, staticpod.APIServer)
	if !server.Exists() {
		return Local(h)
	}
	flags := server.Flags()
	c, err := connect(h, "", flags["etcd-cafile"], etcdpki.Pair{Certificate: flags["etcd-certfile"], Key: flags["etcd-keyfile"]})
	if err != nil {
		return c, err
	}
	return c.FirstHealthy(h.Ctx, strings.Split(flags["etcd-servers"], ","))
}

// Local asks the member that the host runs as a service.
func Local(h *host.Host) (Client, error) {
	env := Env(h)
	if len(env) == 0 {
		return Client{}, errors.New("this host runs no member of etcd")
	}
	return connect(h, "https://127.0.0.1:2379", env["ETCD_TRUSTED_CA_FILE"], etcdpki.Pair{Certificate: env["ETCD_CERT_FILE"], Key: env["ETCD_KEY_FILE"]})
}

func connect(h *host.Host, url, caFile string, own etcdpki.Pair) (Client, error) {
	certificate, err := own.Load(h)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(h.Text(caFile)))
	config := &tls.Config{Certificates: []tls.Certificate{certificate}, RootCAs: roots, MinVersion: tls.VersionTLS12}
	return Client{via: &http.Transport{TLSClientConfig: config, MaxIdleConnsPerHost: writers}, url: url}, err
}

// FirstHealthy returns a client that asks the first healthy one among the members with these URLs.
func (c Client) FirstHealthy(ctx context.Context, urls []string) (Client, error) {
	var faults []error
	for _, url := range urls {
		err := c.At(url).Health(ctx)
		if err == nil {
			return c.At(url), nil
		}
		faults = append(faults, err)
	}
	return c, fmt.Errorf("no member of etcd is healthy: %w", errors.Join(faults...))
}

// Health returns nil for a member that is part of a quorum.
func (c Client) Health(ctx context.Context) error {
	var reply struct{ Health, Reason string }
	// A member that has reached its quota still votes, and only a restart raises the quota.
	err := c.call(ctx, 5*time.Second, http.MethodGet, "/health?exclude=NOSPACE", nil, &reply)
	if err == nil && reply.Health != "true" {
		return fmt.Errorf("%s is not healthy: %s", c.url, reply.Reason)
	}
	return err
}

// Holds reports whether etcd has a key.
func (c Client) Holds(ctx context.Context, key string) (bool, error) {
	var reply struct{ Count string }
	err := c.call(ctx, 5*time.Second, http.MethodPost, "/v3/kv/range", map[string]any{"key": []byte(key), "count_only": true}, &reply)
	return reply.Count == "1", err
}

// First returns the first key in a directory, given with its slash, and its value. Both are nil where there is none.
func (c Client) First(ctx context.Context, dir string) (key, value []byte, err error) {
	var reply struct{ KVs []struct{ Key, Value []byte } }
	end := strings.TrimSuffix(dir, "/") + "0" // The character after the slash.
	err = c.call(ctx, 5*time.Second, http.MethodPost, "/v3/kv/range", map[string]any{"key": []byte(dir), "range_end": []byte(end), "limit": 1}, &reply)
	if len(reply.KVs) == 0 {
		return nil, nil, err
	}
	return reply.KVs[0].Key, reply.KVs[0].Value, err
}

// PeerURL is where the member at an address hears from the others.
func PeerURL(address string) string { return "https://" + net.JoinHostPort(address, "2380") }

// ClientURL is where the member at an address takes requests.
func ClientURL(address string) string { return "https://" + net.JoinHostPort(address, "2379") }

// At returns a client that asks the member with this client URL.
func (c Client) At(url string) Client { return Client{via: c.via, url: url} }

func (c Client) call(ctx context.Context, patience time.Duration, method, path string, body, reply any) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return webcall.Decode(ctx, c.via, method, c.url+path, body, json.Unmarshal, reply)
}

// Revision returns the member's present revision.
func (c Client) Revision(ctx context.Context) (int64, error) {
	var status struct {
		Header struct {
			Revision int64 `json:"revision,string"`
		}
	}
	err := c.call(ctx, 5*time.Second, http.MethodPost, "/v3/maintenance/status", struct{}{}, &status)
	return status.Header.Revision, err
}

// Snapshot opens a stream of JSON messages, each with a part of the member's data.
func (c Client) Snapshot(ctx context.Context) (io.ReadCloser, error) {
	return webcall.Open(ctx, c.via, http.MethodPost, c.url+"/v3/maintenance/snapshot", struct{}{})
}
