package settings

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/kballard/go-shellquote"

	"pinion/pkg/base/decode"
)

var connectionVariables = []string{
	"ansible_user", "ansible_ssh_user", "ansible_port", "ansible_ssh_port",
	"ansible_ssh_private_key_file", "ansible_private_key_file", "ansible_ssh_common_args",
}

// Addition is what a host needs in Ansible's inventory for the rest of the run.
type Addition struct {
	Name   string   `json:"name"`
	Groups []string `json:"groups"`
	// SSHCommonArgs leads through the bastion.
	SSHCommonArgs string `json:"ssh_common_args,omitempty"`
}

func additions(in Input, nodes []string, r *report) []Addition {
	jump := jumpOption(in, r)
	list := []Addition{}
	for _, name := range nodes {
		vars := in.Hosts[name]
		addition := Addition{Name: name, Groups: append([]string{}, vars.AddedGroups...)}
		own := vars.text("ansible_ssh_common_args")
		routed := strings.Contains(strings.ToLower(own), "proxy") || strings.Contains(" "+own, " -J")
		if jump != "" && !routed && name != bastionName(in) {
			addition.SSHCommonArgs = strings.TrimSpace(own + " " + jump)
		}
		if len(addition.Groups) > 0 || addition.SSHCommonArgs != "" {
			list = append(list, addition)
		}
	}
	return list
}

func bastionName(in Input) string {
	if members := in.Groups[bastion]; len(members) > 0 {
		return members[0]
	}
	return bastion
}

// jumpOption uses ProxyCommand since ProxyJump cannot name the bastion's key.
func jumpOption(in Input, r *report) string {
	name := bastionName(in)
	vars, ok := in.Hosts[name]
	if !ok {
		return ""
	}
	for _, variable := range append([]string{"ansible_host", "ansible_ssh_host"}, connectionVariables...) {
		if reason, failed := vars.Errors[variable]; failed {
			r.refusals = append(r.refusals, unevaluated(name+": "+variable, reason, false))
		}
	}
	words, address := []string{"ssh"}, cmp.Or(vars.text("ansible_host", "ansible_ssh_host"), name)
	for _, option := range [][2]string{
		{"-l", vars.text("ansible_user", "ansible_ssh_user")},
		{"-p", vars.text("ansible_port", "ansible_ssh_port")},
		{"-i", vars.text("ansible_ssh_private_key_file", "ansible_private_key_file")},
	} {
		if option[1] != "" {
			words = append(words, option[:]...)
		}
	}
	own, err := shellquote.Split(vars.text("ansible_ssh_common_args"))
	if err != nil {
		r.refuse(name+": ansible_ssh_common_args", err.Error(), "close the quotes")
	}
	// All hosts share one login there, since sshd turns away more than ten that begin at once.
	own = append(own, "-o", "ControlMaster=auto", "-o", "ControlPersist=60", "-o", `ControlPath="`+in.SocketDir+"/bastion-"+socketName(address, words, own)+`"`)
	escape := func(words ...string) string { return strings.ReplaceAll(shellquote.Join(words...), "%", "%%") }
	return "-o " + shellquote.Join("ProxyCommand="+escape(append(words, own...)...)+" -W '[%h]:%p' -- "+escape(address))
}

// socketName is short, since a socket's path has little room.
func socketName(login ...any) string {
	return fmt.Sprintf("%.5x", sha256.Sum256(fmt.Append(nil, login...)))
}

// text returns the first of the variables that has a value.
func (v HostVars) text(variables ...string) string {
	for _, variable := range variables {
		if text, _ := decode.Scalar(v.Values[variable]); text != "" {
			return text
		}
	}
	return ""
}
