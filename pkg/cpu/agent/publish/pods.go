package publish

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"time"

	"pinion/pkg/cpu/demand"
)

// Pods lists those of the node, from the API server's cache.
func (p *Publisher) Pods(ctx context.Context) ([]demand.Pod, error) {
	var list struct{ Items []demand.Pod }
	err := p.connected(ctx, func() error {
		return p.client.Do(ctx, http.MethodGet, "/api/v1/pods?resourceVersion=0&fieldSelector="+url.QueryEscape("spec.nodeName="+p.client.Node), nil, &list)
	})
	if err == nil {
		maps.DeleteFunc(p.warned, func(uid string, _ bool) bool {
			return !slices.ContainsFunc(list.Items, func(pod demand.Pod) bool { return pod.Metadata.UID == uid })
		})
	}
	return list.Items, err
}

// WarnOnce records an Event on a pod, unless this publisher has done so.
func (p *Publisher) WarnOnce(ctx context.Context, whole demand.Pod, reason, message string) error {
	pod := whole.Metadata
	if p.warned[pod.UID] {
		return nil
	}
	about := fields{"apiVersion": "v1", "kind": "Pod", "namespace": pod.Namespace, "name": pod.Name, "uid": pod.UID}
	err := p.connected(ctx, func() error { return p.event(ctx, pod.Namespace, about, "Warning", reason, message) })
	if err == nil {
		p.warned[pod.UID] = true
	}
	return err
}

func (p *Publisher) event(ctx context.Context, namespace string, about fields, kind, reason, message string) error {
	now := time.Now().UTC()
	return p.client.Do(ctx, http.MethodPost, "/api/v1/namespaces/"+namespace+"/events", fields{
		"apiVersion": "v1", "kind": "Event", "metadata": fields{"name": fmt.Sprintf("%.200s.%x", about["name"], now.UnixNano())},
		"involvedObject": about, "type": kind, "reason": reason, "message": message, "source": fields{"component": "pinion-agent", "host": p.client.Node},
		"count": 1, "firstTimestamp": now.Format(time.RFC3339), "lastTimestamp": now.Format(time.RFC3339),
	}, nil)
}
