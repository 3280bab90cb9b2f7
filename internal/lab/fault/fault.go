// Package fault is an HTTP server that logs every request and misbehaves on demand.
package fault

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"time"
)

// Target is one of the lab's servers.
type Target string

// The targets. The mirror includes the apt repository, under /apt/.
const (
	Mirror   Target = "mirror"
	Registry Target = "registry"
)

// Mode is a way to misbehave.
type Mode string

// The modes.
const (
	// None is a healthy server.
	None Mode = "none"
	// NotFound answers 404.
	NotFound Mode = "404"
	// Unavailable answers 503.
	Unavailable Mode = "503"
	// Stall sends half of the body and then nothing, until the fault is replaced.
	Stall Mode = "stall"
	// Cut sends half of the body and closes the connection.
	Cut Mode = "cut"
	// Off refuses connections.
	Off Mode = "off"
)

// Fault says how a server misbehaves.
type Fault struct {
	Target Target
	Mode   Mode
	// Match limits the fault to paths that contain it.
	Match string
	// Count limits the fault to that many requests. Zero is no limit.
	Count int
}

// String spells the fault as the arguments of pinion-lab fault.
func (f Fault) String() string {
	text := fmt.Sprintf("%s %s", f.Target, f.Mode)
	if f.Match != "" {
		text += fmt.Sprintf(" --match %q", f.Match)
	}
	if f.Count != 0 {
		text += fmt.Sprintf(" --count %d", f.Count)
	}
	return text
}

// Validate says what is wrong with a fault.
func (f Fault) Validate() error {
	switch {
	case f.Target != Mirror && f.Target != Registry:
		return fmt.Errorf("no server is named %q: use mirror or registry", f.Target)
	case !slices.Contains([]Mode{None, NotFound, Unavailable, Stall, Cut, Off}, f.Mode):
		return fmt.Errorf("no fault is named %q: use 404, 503, stall, cut, off or none", f.Mode)
	case f.Count < 0:
		return fmt.Errorf("a fault cannot apply to %d requests: give a positive count, or none", f.Count)
	case f.Mode == Off && (f.Match != "" || f.Count != 0):
		return fmt.Errorf("a %s that is off sees no requests, so it takes no match and no count", f.Target)
	}
	return nil
}

// Request is a line of the request log, written when the request arrives.
type Request struct {
	Time   time.Time `json:"time"`
	Target Target    `json:"target"`
	// Client is the caller's address, without the port.
	Client string `json:"client"`
	Method string `json:"method"`
	Path   string `json:"path"`
	Fault  Mode   `json:"fault"`
}

// ReadLog returns the requests in a log, oldest first.
func ReadLog(path string) ([]Request, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var requests []Request
	// A last line with no newline is still being written.
	for line := range bytes.Lines(data[:bytes.LastIndexByte(data, '\n')+1]) {
		var request Request
		if err := json.Unmarshal(line, &request); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		requests = append(requests, request)
	}
	return requests, nil
}
