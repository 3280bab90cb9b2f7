// Package ownnode lets a service on a node read and write its own Node, with kubelet's credentials.
package ownnode

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"pinion/pkg/base/webcall"
)

const requestTimeout = 10 * time.Second

// Client makes its few requests by hand. The typed clients would double a service's memory.
type Client struct {
	via    http.RoundTripper
	server string
	// Node is the name of the Node.
	Node string
}

// Connect asks the API server whose the credentials are: that name is the Node's, whatever
// kubelet's flags or the host name say.
func Connect(ctx context.Context, kubeconfig, program string) (*Client, error) {
	file, err := (&clientcmd.ClientConfigLoadingRules{ExplicitPath: kubeconfig}).Load()
	if err != nil {
		return nil, err
	}
	config, err := clientcmd.NewDefaultClientConfig(*file, nil).ClientConfig()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", kubeconfig, err)
	}
	config.UserAgent = program
	server, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, err
	}
	c := &Client{server: strings.TrimSuffix(server.String(), "/")}
	if c.via, err = rest.TransportFor(config); err != nil {
		return nil, err
	}
	var review struct {
		Status struct{ UserInfo struct{ Username string } }
	}
	err = c.Do(ctx, http.MethodPost, "/apis/authentication.k8s.io/v1/selfsubjectreviews",
		map[string]any{"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"}, &review)
	if err != nil {
		return nil, err
	}
	var isNode bool
	if c.Node, isNode = strings.CutPrefix(review.Status.UserInfo.Username, "system:node:"); !isNode {
		return nil, fmt.Errorf("%s belongs to %q, which is not a node", kubeconfig, review.Status.UserInfo.Username)
	}
	return c, nil
}

// Do makes one request. into may be nil.
func (c *Client) Do(ctx context.Context, method, path string, body, into any) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	return webcall.Decode(ctx, c.via, method, c.server+path, body, json.Unmarshal, cmp.Or[any](into, &struct{}{}))
}

// NodePath is where the Node is.
func (c *Client) NodePath() string { return "/api/v1/nodes/" + c.Node }
