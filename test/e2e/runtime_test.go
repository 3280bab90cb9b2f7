//go:build lab

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pinion/internal/lab/image"
	"pinion/internal/lab/parts"
	"pinion/test/labtest"
)

// runtimePlaybook writes a playbook that reads w1's engine after the settings step.
func runtimePlaybook(t *testing.T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "facts.yml")
	text := "- import_playbook: " + labtest.Root(t) + `/playbooks/steps/settings.yml
- hosts: w1
  gather_facts: false
  become: true
  tasks:
    - pinion.cluster.node_facts:
    - debug: {msg: "engine=[{{ ansible_facts.pinion.engine.name }}]"}
`
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestModulesRunOverSSH(t *testing.T) {
	c := labtest.FreshWith(t, []string{parts.ExtraAnsible216}, "cp1", "w1")
	playbook := runtimePlaybook(t)
	const cache = "/var/lib/pinion/cache"

	for core, program := range map[string]string{"newest": "ansible-playbook", "2.16": filepath.Join(c.Parts.Ansible216Dir, "ansible-playbook")} {
		t.Run(core+" gives a lookup each host's own variables", func(t *testing.T) {
			// Hosts that shared one name would be refused.
			c.Run(t, program, "check-inventory.yml", "-e", `{"kube_override_hostname": "{{ lookup('vars', 'inventory_hostname') }}"}`).RequireText(t, "Verdict: can build")
		})
		for user, password := range map[string]string{"root": "", image.SudoUser: "", image.PasswordUser: image.SudoPassword} {
			t.Run(core+" as "+user, func(t *testing.T) {
				c.SSH(t, "w1", "rm -rf "+cache)
				run := func() (roundTrips int) {
					result := c.Run(t, program, playbook, "-vvv", "-e", "ansible_user="+user, "-e", "ansible_become_password="+password)
					if result.Status != 0 || !strings.Contains(result.Output, "engine=[]") {
						t.Fatalf("node_facts did not report a bare host:\n%s", result.Output)
					}
					return strings.Count(result.Output, "SSH: EXEC ssh")
				}
				if cold, warm := run(), run(); cold != 3 || warm != 1 {
					t.Errorf("the task took %d round trips cold and %d warm, want 3 and 1", cold, warm)
				}
				if got := c.SSH(t, "w1", "stat -c '%U %a' "+cache+" "+cache+"/*"); got != "root 755\nroot 755" {
					t.Errorf("the cache and its one file are %q", got)
				}
			})
		}
	}

	t.Run("through a bastion", func(t *testing.T) {
		c.SetHostVars("bastion", labtest.Vars{"ansible_host": labtest.Address(t, "cp1")})
		probe := filepath.Join(t.TempDir(), "client.yml")
		text := "- import_playbook: " + playbook + "\n- {hosts: w1, gather_facts: false, tasks: [{raw: echo client=$SSH_CLIENT}]}\n"
		if err := os.WriteFile(probe, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		// An open connection to w1 would be used again, and would bypass the bastion.
		result := c.MustPlaybook(t, probe, "-v", "-e", "ansible_ssh_args=-oControlPath=none")
		if !strings.Contains(result.Output, "client="+labtest.Address(t, "cp1")+" ") {
			t.Errorf("w1 was not reached from the bastion:\n%s", result.Output)
		}
	})
}
