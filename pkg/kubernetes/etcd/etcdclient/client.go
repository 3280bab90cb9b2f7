// Package etcdclient talks to the stacked etcd of the control plane that it runs on. It speaks etcd's JSON gateway:
// a host then needs no etcdctl, and etcd's own client would make pinion-node an eighth larger.
package etcdclient

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"time"

	"pinion/pkg/base/webcall"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/staticpod"
)

// Client talks to the members of one etcd.
type Client struct {
	via http.RoundTripper
	// url is that of the member which is asked.
	url string
}

// Connect uses the address and certificates of this host's etcd static pod.
func Connect(h *host.Host) (Client, error) {
	pod := staticpod.Read(h, staticpod.Etcd)
	if !pod.Exists() {
		return Client{}, errors.New("this control plane has no stacked etcd; use the tool that built its etcd")
	}
	flags := pod.Flags()
	dir := h.Path(filepath.Dir(flags["trusted-ca-file"]))
	certificate, err := tls.LoadX509KeyPair(dir+"/healthcheck-client.crt", dir+"/healthcheck-client.key")
	if err != nil {
		return Client{}, err
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(h.Text(flags["trusted-ca-file"])))
	local, _, _ := strings.Cut(flags["listen-client-urls"], ",")
	config := &tls.Config{Certificates: []tls.Certificate{certificate}, RootCAs: roots, MinVersion: tls.VersionTLS12}
	return Client{via: &http.Transport{TLSClientConfig: config}, url: local}, nil
}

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
