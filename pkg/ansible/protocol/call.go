package protocol

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"runtime"
	"time"

	"pinion/pkg/base/change"
	"pinion/pkg/base/decode"
)

// Controller describes the ansible-playbook process. Only modules on the controller are told.
type Controller struct {
	Hostname  string   `json:"hostname"`
	User      string   `json:"user"`
	PID       int      `json:"pid"`
	Playbook  string   `json:"playbook"`
	PlayHosts []string `json:"play_hosts"`
	// Serial is the play's variable of that name, and never a host's, where it may be a machine's serial number.
	Serial string `json:"serial"`
	// Files is the run's private directory for what is too large for a record. See Call.Fetch and Call.Receive.
	Files string `json:"files"`
}

// envelope is the part of the arguments that Ansible and the action plugin add.
type envelope struct {
	Check      bool                       `json:"_ansible_check_mode"`
	Diff       bool                       `json:"_ansible_diff"`
	Host       string                     `json:"_pinion_host"`
	Records    map[string]json.RawMessage `json:"_pinion_records"`
	State      json.RawMessage            `json:"_pinion_state"`
	Controller Controller                 `json:"_pinion_controller"`
	Received   []string                   `json:"_pinion_received"`
	// Binaries holds the path of each of Spec.Ships, by architecture and name.
	Binaries map[string]map[string]string `json:"_pinion_binaries"`
}

// Call is one run of a module.
type Call struct {
	// Ctx ends when the module is told to stop.
	Ctx context.Context
	// Log holds check mode, and collects changes and warnings for the answer.
	Log *change.Log
	// HostName is the task's inventory_hostname, also under delegation.
	HostName   string
	Controller Controller

	in    envelope
	extra map[string]any
	saved map[string]any
}

// Again asks the action plugin to reconnect and call the module again, with state, until the deadline.
func (c *Call) Again(waitingFor string, deadline time.Duration, state any) {
	c.extra["_pinion_again"] = map[string]any{"seconds": int(deadline.Seconds()), "waiting_for": waitingFor, "state": state}
}

// Say has the action plugin show a line with the host's name and its place in the play, once the module has ended.
func (c *Call) Say(line string) {
	said, _ := c.extra["_pinion_say"].([]string)
	c.extra["_pinion_say"] = append(said, line)
}

// Show has the action plugin print a text as it is, whatever form Ansible gives to results.
func (c *Call) Show(text string) { c.extra["_pinion_show"] = text }

// State decodes what the previous call gave to Again, and reports whether there was one.
func (c *Call) State(into any) (bool, error) {
	if len(c.in.State) == 0 || string(c.in.State) == "null" {
		return false, nil
	}
	return true, decode.JSON(c.in.State, into)
}

// Binary returns the path of one of Spec.Ships on this host. Return its error from the module:
// the action plugin then uploads the binary and calls again. Ask early, since the work before it is repeated.
func (c *Call) Binary(name string) (string, error) {
	path := c.in.Binaries[runtime.GOARCH][name]
	if _, err := os.Stat(path); err != nil {
		c.extra["_pinion_need"] = []string{name}
		return "", fmt.Errorf("%s is not in this host's module cache", name)
	}
	return path, nil
}
