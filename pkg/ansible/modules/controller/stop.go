package controller

import (
	"errors"

	"pinion/pkg/ansible/protocol"
)

type stopInput struct {
	Reason string `json:"reason" required:"true" format:"multiline" doc:"The error."`
}

var stopModule = protocol.Define(protocol.Spec{
	Name:        "stop",
	Summary:     "Fail the task's host",
	Description: []string{"Unlike ansible.builtin.fail, it has the reason printed only once."},
	Examples:    "- name: Stop\n  pinion.cluster.stop:\n    reason: Nothing was changed.\n",
}, func(_ *protocol.Call, in stopInput) (protocol.None, error) {
	return protocol.None{}, errors.New(in.Reason)
})
