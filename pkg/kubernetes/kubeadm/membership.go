package kubeadm

import (
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"pinion/pkg/host"
	"pinion/pkg/kubernetes/kubelet"
)

// Ticket admits a node to a cluster. It is a secret.
type Ticket struct {
	// Server is the URL that the node's kubelet will keep.
	Server string `json:"server"`
	CA     []byte `json:"ca"`
	Token  string `json:"token"`
}

// Init makes the host the first control plane. keys and seed, when not nil, are those of a backup.
func Init(h *host.Host, n Node, keys Keys, seed Seed) error {
	return enter(h, n, keys, func() error {
		if seed != nil {
			return initOnData(h, n, seed)
		}
		return h.Run(n.besideOthersFiles("kubeadm", "init", "--config", configFile)...)
	})
}

// Join makes the host a node. A control plane needs the cluster's keys.
func Join(h *host.Host, n Node, ticket Ticket, keys Keys) error {
	if !n.Settings.ControlPlane {
		keys = nil
	}
	return enter(h, n, keys, func() error {
		// The token goes in a file under /run, never on a command line.
		dir, err := os.MkdirTemp(h.Path("/run"), "pinion-join")
		if err != nil {
			return err
		}
		defer func() { _ = os.RemoveAll(dir) }()
		discoveryFile, joinFile := filepath.Join(dir, "discovery.conf"), filepath.Join(dir, "join.yaml")
		discovery, err := documents(object{"apiVersion": "v1", "kind": "Config", "clusters": []object{{"name": "",
			"cluster": object{"server": ticket.Server, "certificate-authority-data": base64.StdEncoding.EncodeToString(ticket.CA)}}}})
		if err != nil {
			return err
		}
		config, err := n.joinConfig(discoveryFile, ticket.Token)
		if err := errors.Join(err, os.WriteFile(discoveryFile, discovery, 0o600), os.WriteFile(joinFile, config, 0o600)); err != nil {
			return err
		}
		if err := h.Run(n.besideOthersFiles("kubeadm", "join", "--config", joinFile)...); err != nil || n.Settings.ControlPlane {
			return explainJoin(err)
		}
		// kubelet made its first lists before it had a certificate, and repeats each after a random pause. If its pods
		// come before the Services, it fails their containers and rests ten seconds. A new kubelet reads all at once.
		return h.Run("systemctl", "restart", kubelet.Unit)
	})
}

// explainJoin names the cause that kubeadm reports only as a refused request.
func explainJoin(err error) error {
	if err != nil && strings.Contains(err.Error(), "Unauthorized") {
		return fmt.Errorf("the join token has expired or was deleted. Fix: run this again, which makes a new one\n%w", err)
	}
	return err
}

func enter(h *host.Host, n Node, keys Keys, run func() error) error {
	if Joined(h) {
		return nil
	}
	if h.Log.Check {
		h.Log.Note("make %s a node with kubeadm", n.Settings.NodeName())
		return nil
	}
	if err := begin(h, n); err != nil {
		return err
	}
	if n.Settings.ControlPlane {
		if err := keys.Write(h, n.Settings); err != nil {
			return err
		}
		if err := Configure(h, n); err != nil {
			return err
		}
		if err := ensureEncryptionKey(h, n); err != nil {
			return err
		}
	}
	if err := run(); err != nil {
		return Explain(h, err)
	}
	return errors.Join(h.MarkFresh(controlPlane), kubelet.Started(h), h.DropState(attempt))
}
