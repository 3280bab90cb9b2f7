package lab

import (
	"context"
	"fmt"
	"net/rpc"
	"net/rpc/jsonrpc"

	"pinion/internal/lab/fault"
)

// Action is something done to a node from outside it.
type Action string

// The actions. All but Stop return once the node answers on SSH.
const (
	// Start powers on a stopped node.
	Start Action = "start"
	// Stop cuts the power: nothing is shut down, and peers are told nothing.
	Stop Action = "stop"
	// Reboot shuts the node down in order and starts it again.
	Reboot Action = "reboot"
	// Wipe makes the node bare again, with the same address and host key.
	Wipe Action = "wipe"
)

// NodeRequest asks for one action on several nodes at once.
type NodeRequest struct {
	Action Action
	Nodes  []string
	// KernelArgs, if not nil, replaces the guest's configured arguments for one boot, like an edit in GRUB's menu.
	KernelArgs *string
}

// Status describes a running lab.
type Status struct {
	Nodes    []NodeStatus
	Faults   []fault.Fault
	Supplies Supplies
}

// NodeStatus describes one node.
type NodeStatus struct {
	Name, Address string
	Running       bool
}

// none is the argument or the reply of a call that has none.
type none = struct{}

// Status asks the running lab about itself. It returns ErrDown if there is none.
func (l *Lab) Status(ctx context.Context) (Status, error) {
	var status Status
	if err := l.call(ctx, "Status", none{}, &status); err != nil {
		return Status{}, err
	}
	return status, nil
}

// Do carries out a request on nodes that the lab has.
func (l *Lab) Do(ctx context.Context, request NodeRequest) error {
	return l.call(ctx, "Do", request, &none{})
}

// SetFault replaces the fault of the mirror or of the registry.
func (l *Lab) SetFault(ctx context.Context, f fault.Fault) error {
	return l.call(ctx, "SetFault", f, &none{})
}

func (l *Lab) socket() string { return l.path("daemon.sock") }

func (l *Lab) call(ctx context.Context, method string, args, reply any) error {
	if _, err := l.daemonProcess(); err != nil {
		return err
	}
	client, err := jsonrpc.Dial("unix", l.socket())
	if err != nil {
		return fmt.Errorf("reach the lab's daemon: %w", err)
	}
	defer func() { _ = client.Close() }()
	select {
	case call := <-client.Go("Lab."+method, args, reply, make(chan *rpc.Call, 1)).Done:
		return call.Error
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Running names the nodes whose power is on.
func (s Status) Running() []string {
	var names []string
	for _, node := range s.Nodes {
		if node.Running {
			names = append(names, node.Name)
		}
	}
	return names
}
