package publish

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

// client makes the agent's few requests by hand. The typed clients would double its memory.
type client struct {
	via    http.RoundTripper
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
	config.UserAgent = "pinion-agent"
	server, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, err
	}
	c := &client{server: strings.TrimSuffix(server.String(), "/")}
	if c.via, err = rest.TransportFor(config); err != nil {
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

func (c *client) do(ctx context.Context, method, path string, body, into any) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	return webcall.Decode(ctx, c.via, method, c.server+path, body, json.Unmarshal, cmp.Or[any](into, &struct{}{}))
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
