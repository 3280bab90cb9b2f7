// Package etcd works on the stacked etcd of the control plane that it runs on: members, snapshots and restores.
// It speaks etcd's JSON gateway, so a host needs no etcdctl.
package etcd

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"

	"pinion/pkg/host"
	"pinion/pkg/kubernetes/kubeadm"
)

// Client talks to the members of one etcd.
type Client struct {
	http  *http.Client
	local string
}

// Connect uses the address and certificates of this host's etcd static pod.
func Connect(h *host.Host) (*Client, error) {
	flags := kubeadm.StaticPodFlags(h, "etcd")
	if flags == nil {
		return nil, errors.New("this control plane has no stacked etcd; use the tool that built its etcd")
	}
	dir := h.Path(filepath.Dir(flags["trusted-ca-file"]))
	certificate, err := tls.LoadX509KeyPair(dir+"/healthcheck-client.crt", dir+"/healthcheck-client.key")
	if err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(h.Text(flags["trusted-ca-file"])))
	local, _, _ := strings.Cut(flags["listen-client-urls"], ",")
	config := &tls.Config{Certificates: []tls.Certificate{certificate}, RootCAs: roots, MinVersion: tls.VersionTLS12}
	return &Client{http: &http.Client{Transport: &http.Transport{TLSClientConfig: config}}, local: local}, nil
}

func (c *Client) open(ctx context.Context, method, address string, body any) (io.ReadCloser, error) {
	raw, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(raw))
	if err != nil {
		return nil, err
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		defer func() { _ = response.Body.Close() }()
		text, _ := io.ReadAll(io.LimitReader(response.Body, 1024))
		return nil, fmt.Errorf("etcd answered %s: %s", response.Status, bytes.TrimSpace(text))
	}
	return response.Body, nil
}

func (c *Client) call(ctx context.Context, method, address string, body, reply any) error {
	stream, err := c.open(ctx, method, address, body)
	if err != nil {
		return err
	}
	defer func() { _ = stream.Close() }()
	return json.NewDecoder(stream).Decode(reply)
}
