// Package publish writes the agent's report to its own Node: labels, annotation, condition and events.
package publish

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"pinion/pkg/base/names"
	"pinion/pkg/cpu/agent/config"
	"pinion/pkg/cpu/agentreport"
	"pinion/pkg/kubernetes/ownnode"
)

// fields is a JSON object. In a patch, a nil value deletes its key.
type fields = map[string]any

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

type condition struct {
	Type               string `json:"type"`
	Status             string `json:"status"`
	Reason             string `json:"reason"`
	Message            string `json:"message"`
	LastHeartbeatTime  string `json:"lastHeartbeatTime"`
	LastTransitionTime string `json:"lastTransitionTime"`
}

// Publisher writes to one Node.
type Publisher struct {
	config *config.Config
	client *ownnode.Client
	// warned has the UIDs of the pods that have had their Event.
	warned map[string]bool
}

// New returns a publisher that connects on first use, so that it can be made before the node has joined.
func New(c *config.Config) *Publisher { return &Publisher{config: c, warned: map[string]bool{}} }

// connected makes requests. After a failure the next call starts afresh, since a node that joins again has new credentials.
func (p *Publisher) connected(ctx context.Context, requests func() error) (err error) {
	defer func() {
		if err != nil {
			p.client = nil
		}
	}()
	if p.client == nil {
		if p.client, err = ownnode.Connect(ctx, p.config.Kubeconfig, "pinion-agent"); err != nil {
			return err
		}
	}
	return requests()
}

// withNode reads the live Node for write.
func (p *Publisher) withNode(ctx context.Context, write func(*node) error) error {
	return p.connected(ctx, func() error {
		var n node
		if err := p.client.Do(ctx, http.MethodGet, p.client.NodePath(), nil, &n); err != nil {
			return err
		}
		return write(&n)
	})
}

// Publish makes the Node say what the report says. It writes only what differs.
func (p *Publisher) Publish(ctx context.Context, r *agentreport.Report) error {
	annotation, err := json.Marshal(r)
	if err != nil {
		return err
	}
	labels := p.config.Labels()
	if !r.Verified() {
		labels = nil
	}
	return p.withNode(ctx, func(n *node) error {
		if err := p.patchMetadata(ctx, n, labels, string(annotation)); err != nil {
			return err
		}
		return p.patchCondition(ctx, n, conditionOf(r))
	})
}

// Retract takes all that the agent has published off the Node, capacity included.
func (p *Publisher) Retract(ctx context.Context) error {
	return p.withNode(ctx, func(n *node) error {
		if err := p.patchMetadata(ctx, n, nil, ""); err != nil {
			return err
		}
		resources := fields{names.ExclusiveCores: nil, names.SharedPool: nil}
		if p.config.CMK {
			resources[config.CMKResource] = nil
		}
		return p.client.Do(ctx, http.MethodPatch, p.client.NodePath()+"/status", fields{"status": fields{
			"capacity": resources, "allocatable": resources,
			"conditions": []fields{{"type": agentreport.Condition, "$patch": "delete"}},
		}}, nil)
	})
}

func (p *Publisher) patchMetadata(ctx context.Context, n *node, labels map[string]string, annotation string) error {
	newLabels, newAnnotations := fields{}, fields{}
	for key := range p.config.Labels() {
		patchKey(newLabels, key, n.Metadata.Labels[key], labels[key])
	}
	patchKey(newAnnotations, agentreport.Annotation, n.Metadata.Annotations[agentreport.Annotation], annotation)
	if len(newLabels)+len(newAnnotations) == 0 {
		return nil
	}
	return p.client.Do(ctx, http.MethodPatch, p.client.NodePath(), fields{"metadata": fields{"labels": newLabels, "annotations": newAnnotations}}, nil)
}

func patchKey(patch fields, key, have, want string) {
	switch want {
	case have:
	case "":
		patch[key] = nil
	default:
		patch[key] = want
	}
}

func conditionOf(r *agentreport.Report) condition {
	c := condition{Type: agentreport.Condition, Status: "True", Reason: "IntruderOnExclusiveCore"}
	var faults []string
	for _, check := range r.Failed() {
		c.Reason, faults = "IsolationNotVerified", append(faults, check.Name+": "+check.Detail)
	}
	for _, intruder := range r.Intruders {
		faults = append(faults, fmt.Sprintf("%s can run on exclusive CPUs %s", intruder, intruder.CPUs))
	}
	if faults == nil {
		c.Status, c.Reason, faults = "False", "IsolationVerified", []string{r.Plan.String()}
	}
	const most = 4
	if len(faults) > most {
		faults = append(faults[:most], fmt.Sprintf("and %d more", len(faults)-most))
	}
	c.Message = strings.Join(faults, "; ")
	return c
}

func (p *Publisher) patchCondition(ctx context.Context, n *node, want condition) error {
	var have condition
	if i := slices.IndexFunc(n.Status.Conditions, func(c condition) bool { return c.Type == want.Type }); i >= 0 {
		have = n.Status.Conditions[i]
	}
	if have.Status == want.Status && have.Reason == want.Reason && have.Message == want.Message {
		return nil
	}
	now := time.Now().UTC().Format(time.RFC3339)
	want.LastHeartbeatTime, want.LastTransitionTime = now, now
	if have.Status == want.Status {
		want.LastTransitionTime = have.LastTransitionTime
	}
	// The event goes first: once the condition is written, nothing would remember that one is owed.
	var eventErr error
	if have.Status == "True" || want.Status == "True" {
		about := fields{"apiVersion": "v1", "kind": "Node", "name": p.client.Node, "uid": n.Metadata.UID}
		eventErr = p.event(ctx, "default", about, map[string]string{"True": "Warning", "False": "Normal"}[want.Status], want.Reason, want.Message)
	}
	if err := p.client.Do(ctx, http.MethodPatch, p.client.NodePath()+"/status", fields{"status": fields{"conditions": []condition{want}}}, nil); err != nil {
		return err
	}
	return eventErr
}
