package publish

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

const requestTimeout = 10 * time.Second

// client makes the agent's few requests by hand. The typed clients would double its memory.
type client struct {
	http   *http.Client
	server string
	node   string
}

// connect uses kubelet's credentials, and asks the API server whose they are: that name is the Node's, whatever
// kubelet's flags or the host name say.
func connect(ctx context.Context, kubeconfig string) (*client, error) {
	file, err := (&clientcmd.ClientConfigLoadingRules{ExplicitPath: kubeconfig}).Load()
	if err != nil {
		return nil, err
	}
	config, err := clientcmd.NewDefaultClientConfig(*file, nil).ClientConfig()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", kubeconfig, err)
	}
	config.UserAgent, config.Timeout = "pinion-agent", requestTimeout
	server, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, err
	}
	c := &client{server: strings.TrimSuffix(server.String(), "/")}
	if c.http, err = rest.HTTPClientFor(config); err != nil {
		return nil, err
	}
	var review struct {
		Status struct{ UserInfo struct{ Username string } }
	}
	err = c.do(ctx, http.MethodPost, "/apis/authentication.k8s.io/v1/selfsubjectreviews",
		fields{"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"}, &review)
	if err != nil {
		return nil, err
	}
	var isNode bool
	if c.node, isNode = strings.CutPrefix(review.Status.UserInfo.Username, "system:node:"); !isNode {
		return nil, fmt.Errorf("%s belongs to %q, which is not a node", kubeconfig, review.Status.UserInfo.Username)
	}
	return c, nil
}

// fields is a JSON object. In a patch, a nil value deletes its key.
type fields = map[string]any

func (c *client) do(ctx context.Context, method, path string, body fields, into any) error {
	var payload []byte
	if body != nil {
		var err error
		if payload, err = json.Marshal(body); err != nil {
			return err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, c.server+path, bytes.NewReader(payload))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	if method == http.MethodPatch {
		// Conditions are a list, which only this kind of patch merges by type.
		request.Header.Set("Content-Type", "application/strategic-merge-patch+json")
	}
	response, err := c.http.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode >= http.StatusMultipleChoices {
		var status struct{ Message string }
		_ = json.NewDecoder(response.Body).Decode(&status) // The status line says enough without it.
		return fmt.Errorf("%s %s: %s: %s", method, path, response.Status, status.Message)
	}
	if into == nil {
		_, err = io.Copy(io.Discard, response.Body)
		return err
	}
	return json.NewDecoder(response.Body).Decode(into)
}

func (c *client) nodePath() string { return "/api/v1/nodes/" + c.node }

// node is the part of a Node that the agent reads.
type node struct {
	Metadata struct {
		UID                 string
		Labels, Annotations map[string]string
	}
	Status struct {
		Conditions []condition
	}
}
