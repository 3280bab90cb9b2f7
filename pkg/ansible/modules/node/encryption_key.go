package node

import (
	"fmt"

	"pinion/pkg/ansible/protocol"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/engine"
	"pinion/pkg/kubernetes/kubeadm"
	"pinion/pkg/lifecycle/plan"
	"pinion/pkg/lifecycle/records"
)

type encryptionKeyInput struct {
	State string `json:"state" required:"true" choices:"reading,writing" doc:"What the API server is to do with the key. Every control plane must be reading before any is writing."`

	Plan plan.Plan
	Key  *kubeadm.SecretKey
	Uses map[string]records.KeyUse `optional:"true"`
}

type encryptionKeyOutput struct {
	Key *kubeadm.SecretKey
	Use *records.KeyUse
}

var encryptionKeyModule = protocol.Define(protocol.Spec{
	Name:    "encryption_key",
	Summary: "Give an API server the run's key for Secrets",
	Description: []string{"Runs on one control plane at a time, and restarts its API server. The first call makes the key, if the plan needs a new one. " +
		"It is never shown, and earlier keys stay."},
	Examples: "- name: Read with the new key\n  pinion.cluster.encryption_key:\n    state: reading\n",
}, locked(func(h *host.Host, call *protocol.Call, in encryptionKeyInput) (out encryptionKeyOutput, err error) {
	out.Key, out.Use = in.Key, &records.KeyUse{}
	writes := in.State == "writing"
	// Ansible leaves a host that has failed out of later plays.
	for _, name := range in.Plan.EncryptionHosts {
		if _, reads := in.Uses[name]; writes && !reads {
			return encryptionKeyOutput{}, fmt.Errorf("%s has not got the key, so no API server writes with it. Fix: mend that host, and run this again", name)
		}
	}
	if call.Log.Check {
		if in.Plan.NewKey {
			call.Log.Note("restart the API server, %s with a new key", in.State)
		}
		out.Use.Writes = "that the API servers then have"
		return out, nil
	}
	if in.Plan.NewKey && in.Key == nil {
		out.Key = new(kubeadm.NewSecretKey())
	}
	if err := kubeadm.UseKey(h, engine.Detect(h).Endpoint, out.Key, writes); err != nil {
		return encryptionKeyOutput{}, err
	}
	if writes {
		out.Use.Writes = kubeadm.WritingKey(h)
	}
	return out, nil
}))
