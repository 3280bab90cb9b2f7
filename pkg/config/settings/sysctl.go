package settings

import (
	"fmt"
	"slices"
	"strings"
)

// Kernel holds the operator's own kernel settings.
type Kernel struct {
	AdditionalSysctl        []Sysctl `json:"additional_sysctl,omitzero" to:"-" doc:"Sysctls to set, now and at each boot: a list of name and value. One that leaves the list gets its old value back."`
	SysctlIgnoreUnknownKeys bool     `json:"sysctl_ignore_unknown_keys" doc:"Leave out one that the host's kernel lacks, and do not stop."`
}

// Sysctl is one value under /proc/sys.
type Sysctl struct {
	Name  string `json:"name" format:"sysctl"`
	Value string `json:"value"`
	// State is a key of Ansible's sysctl module, which people copy.
	State string `json:"state,omitempty" choices:"present"`
}

// NeededSysctls must be 1 on every node.
func (f Families) NeededSysctls() []string {
	needed := []string{"net.ipv4.ip_forward", "net.bridge.bridge-nf-call-iptables"}
	if f.IPv6 {
		needed = append(needed, "net.ipv6.conf.all.forwarding", "net.bridge.bridge-nf-call-ip6tables")
	}
	return needed
}

// Path follows sysctl.d: where a dot comes first, a slash stands for the dot in an interface's name.
func (s Sysctl) Path() string {
	if s.Name[strings.IndexAny(s.Name, "./")] == '/' {
		return "/proc/sys/" + s.Name
	}
	return "/proc/sys/" + strings.NewReplacer(".", "/", "/", ".").Replace(s.Name)
}

func (h *Host) validateKernel(r *report) {
	values := map[string]string{Sysctl{Name: "net.ipv4.conf.all.forwarding"}.Path(): "1"}
	for _, name := range h.NeededSysctls() {
		values[Sysctl{Name: name}.Path()] = "1"
	}
	for i, s := range h.AdditionalSysctl {
		if s.Name == "" || s.Value == "" {
			r.refuse("additional_sysctl", fmt.Sprintf("item %d is incomplete", i+1), "write it like {name: net.core.rmem_max, value: 16777216}")
			continue
		}
		if have, set := values[s.Path()]; set && !slices.Equal(strings.Fields(have), strings.Fields(s.Value)) {
			r.refuse("additional_sysctl", fmt.Sprintf("sets %s to %s, but the pod network or an earlier item needs %s", s.Name, s.Value, have), "remove that item")
		}
		values[s.Path()] = s.Value
	}
}
