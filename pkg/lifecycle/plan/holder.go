package plan

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"

	"pinion/pkg/base/problem"
)

func (h Holder) String() string {
	return fmt.Sprintf("%s by %s on %s (process %d, since %s)", h.Playbook, h.User, h.Controller, h.PID, h.Since)
}

// Birth returns when a process on this machine started, in some fixed form, or "" when it is gone.
func Birth(pid int) string {
	if _, err := os.Stat("/proc/self/stat"); err != nil {
		out, _ := exec.Command("ps", "-o", "lstart=", "-p", strconv.Itoa(pid)).Output() // macOS has no /proc.
		return strings.TrimSpace(string(out))
	}
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	fields := strings.Fields(string(stat[strings.LastIndex(string(stat), ")")+1:]))
	if len(fields) < 20 || fields[0] == "Z" {
		return ""
	}
	return fields[19]
}

// MayTake returns nil when this run may take the lock that other holds.
// Only on its own controller can it see that the other run is dead.
func (h Holder) MayTake(other Holder, force bool) error {
	if force || other == h || other.Controller == h.Controller && Birth(other.PID) != other.Birth {
		return nil
	}
	return Locked(other)
}

// Locked is the error for a cluster that another run holds.
func Locked(by Holder) error {
	return problem.List{{Variable: "force_unlock", Message: "another run holds this cluster: " + by.String(),
		Fix: "wait for it to end, or give -e force_unlock=true if it is dead"}}
}
