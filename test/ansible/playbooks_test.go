//go:build ansible

package ansible

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// simulation runs the real playbooks and the real planner on hosts that only answer. See testdata/simulated.py.
type simulation struct {
	t   *testing.T
	dir string
	env []string
}

func simulate(t *testing.T, env ...string) simulation {
	t.Parallel()
	dir := write(t, t.TempDir(), map[string]string{"hosts.ini": "[all:vars]\nansible_connection=simulated\nansible_become=false\n" +
		"[kube_control_plane]\ncp1 ip=192.0.2.1\ncp2 ip=192.0.2.2\ncp3 ip=192.0.2.3\n[kube_node]\nw1 ip=192.0.2.11\nw2 ip=192.0.2.12\n"})
	return simulation{t, dir, append(env, "ANSIBLE_CONNECTION_PLUGINS=test/ansible/testdata", "SIMULATED_LOG="+filepath.Join(dir, "calls"))}
}

// play returns what Ansible printed, and each call of a module as HOST:MODULE, in order.
func (s simulation) play(args ...string) (printed, calls outcome) {
	s.t.Helper()
	write(s.t, s.dir, map[string]string{"calls": ""})
	printed = command(s.t, checkout, s.env, "ansible-playbook", append([]string{"-i", filepath.Join(s.dir, "hosts.ini")}, args...)...)
	calls.t = s.t
	for line := range strings.Lines(read(s.t, filepath.Join(s.dir, "calls"))) {
		calls.text += strings.Join(strings.Fields(line)[:2], ":") + " "
	}
	return printed, calls
}

func (s simulation) calls(args ...string) outcome {
	s.t.Helper()
	printed, calls := s.play(args...)
	printed.succeeded()
	return calls
}

func TestOnlyNewHostsJoinAndOnlyChangedOnesAreDrained(t *testing.T) {
	simulate(t, "SIMULATED_BARE=w2", "SIMULATED_PENDING=w1").calls("cluster.yml").
		says("cp1:cluster_state cp1:cluster_lock", "cp1:join_token w2:node_join", "cp1:node_drain w1:node_setup", "cp1:cluster_lock cp1:summary").
		omits("w1:node_join", "node_drain w2", "node_reboot", "etcd_snapshot", "node_missing")
}

func TestAnUpgradeTakesASnapshotAndHeedsPausesAndHooks(t *testing.T) {
	s := simulate(t, "SIMULATED_PENDING=cp1")
	write(t, s.dir, map[string]string{"before.yml": "- debug: {msg: hook before}\n", "after.yml": "- debug: {msg: hook after}\n"})
	printed, calls := s.play("upgrade-cluster.yml", "--limit", "cp1", "-e", "upgrade_node_pause_seconds=1", "-e", "pre_drain_hooks=before.yml",
		"-e", "upgrade_node_post_upgrade_pause_seconds=2", "-e", "post_upgrade_hooks=after.yml")
	printed.succeeded().says("Pausing for 1 seconds", "hook before", "Pausing for 2 seconds", "hook after")
	calls.says("cp2:preflight", "cp1:etcd_snapshot")
}

func TestARemovalNeedsAYesAndActsOnItsTargetsAlone(t *testing.T) {
	s := simulate(t)
	printed, calls := s.play("remove-node.yml", "-e", "node=w2")
	printed.failed().says("Nothing was changed")
	calls.says("cp1:node_drain cp1:cluster_lock").omits("node_reset")
	s.calls("remove-node.yml", "-e", "node=w2", "-e", "skip_confirmation=true").says("w2:node_reset cp1:node_delete").omits("w1:node_reset")
}

func TestAResetHoldsTheLockOfACluster(t *testing.T) {
	simulate(t).calls("reset.yml", "--limit", "cp1", "-e", "reset_confirmation=yes").says("cp2:cluster_lock cp1:node_reset cp2:cluster_lock")
}

func TestANewControlPlaneIsSetUpAgainOnceItHasJoined(t *testing.T) {
	_, afterJoin, _ := strings.Cut(simulate(t, "SIMULATED_BARE=cp3").calls("scale.yml").text, "cp3:node_join")
	outcome{t: t, text: afterJoin}.says("cp3:node_setup")
}

func TestASecondPlaybookOfOneCommandPlansAfresh(t *testing.T) {
	simulate(t).calls("verify.yml", "renew-certificates.yml", "--limit", "cp1").says("cp1:verify", "cp1:certificates", "cp1:kubelet_certificate_sign")
}

func TestRolesRunInAnOperatorsOwnPlaybookAimedByTheFact(t *testing.T) {
	s := simulate(t)
	write(t, s.dir, map[string]string{"own.yml": `- import_playbook: pinion.cluster.prepare
- hosts: "{{ hostvars.localhost.ansible_facts.pinion_plan.hosts }}"
  gather_facts: false
  roles: [pinion.cluster.node_setup, pinion.cluster.multus]
- import_playbook: pinion.cluster.finish
`})
	s.calls(filepath.Join(s.dir, "own.yml"), "--limit", "w1").says("w1:node_setup", "w1:multus_node", "cp1:summary").omits("w2:")
}

func TestPlaybooksListTheirTasksWithoutAPlan(t *testing.T) {
	simulate(t).calls("--list-tasks", "upgrade-cluster.yml", "reset.yml").omits(":")
}

// Python's own log of imports shows those of the main process alone, since Ansible takes a worker's standard error away.
func TestWorkersInheritThePluginsCompiled(t *testing.T) {
	const imported = "import 'ansible_collections.pinion.cluster.plugins."
	printed, _ := simulate(t, "PYTHONVERBOSE=1").play("cluster.yml")
	printed.succeeded().says(imported+"action.run'", imported+"lookup.plan'")
}

func TestAWorkerWithNothingToChangeHasTwoTasks(t *testing.T) {
	printed, calls := simulate(t, "SIMULATED_BARE=w2").play("cluster.yml")
	printed.succeeded().says("w1 : ok=2 changed=0 unreachable=0 failed=0 skipped=0")
	calls.says("w1:preflight", "w1:node_setup", "w2:multus_node")
}

func TestANodeIsUncordonedOnlyOnceItServesAndAFailureStopsTheRollout(t *testing.T) {
	printed, calls := simulate(t, "SIMULATED_PENDING=w1 w2", "SIMULATED_FAILING=w1:node_lookup").play("cluster.yml")
	if !strings.HasSuffix(calls.text, "cp1:node_serving w1:node_lookup ") {
		t.Errorf("the calls end otherwise: %s", calls.text)
	}
	printed.failed().says("w1: to be drained (1/2)", "a warning", `SUMMARY`, `w1: failed at "Wait until DNS answers" cp1, cp2, cp3: set up w2: waits for its drain: a change`)
	if n := strings.Count(printed.text, "a simulated fault"); n != 1 {
		t.Errorf("the error is printed %d times:\n%s", n, printed.text)
	}
}

func TestEveryRunEndsWithOneSummary(t *testing.T) {
	for _, c := range []struct{ env, playbook, want string }{
		{"SIMULATED_BARE=", "cluster.yml", "simulated summary"},
		{"SIMULATED_BARE=", "verify.yml", "cp1, cp2, cp3, w1, w2: done Nothing was changed."},
		{"SIMULATED_FAILING=all", "cluster.yml", `cp1, cp2, cp3, w1, w2: failed at "Look at each host" The run has stopped.`},
		{"SIMULATED_DOWN=all", "cluster.yml", `failed at "Prove who each host is"`},
	} {
		t.Run(c.env+" "+c.playbook, func(t *testing.T) {
			printed, _ := simulate(t, c.env).play(c.playbook)
			if printed.says(c.want).omits("[ERROR]"); strings.Count(printed.text, "SUMMARY") != 1 {
				t.Errorf("want one summary:\n%s", printed.text)
			}
		})
	}
}

func TestAPipeGetsEachLineInTimeAndCtrlCEndsWithASummary(t *testing.T) {
	s := simulate(t, "SIMULATED_PENDING=w1 w2", "SIMULATED_STUCK=w1:node_lookup", "PYTHONUNBUFFERED=")
	// Only a line that arrives while its task lasts gets the run interrupted there.
	const script = `{ sh -c 'echo $$ >"$0/pid"; exec ansible-playbook -i "$0/hosts.ini" cluster.yml' "$0" 2>&1; } | while read -r line; do
		echo "$line"; case $line in "w1: Wait until DNS answers ("*) kill -INT $(cat "$0/pid");; esac; done`
	command(t, checkout, s.env, "sh", "-c", script, s.dir).says(`w1: interrupted at "Wait until DNS answers"`, "w2: waits for its drain: a change",
		"may still be cordoned. The run was interrupted.")
}

func TestAModulesFailureIsStillTheTasksToJudge(t *testing.T) {
	s := simulate(t)
	write(t, s.dir, map[string]string{"own.yml": `- import_playbook: pinion.cluster.prepare
- hosts: w1
  gather_facts: false
  tasks:
    - {block: [pinion.cluster.stop: {reason: none}], rescue: [debug: {}]}
    - {pinion.cluster.stop: {reason: one}, failed_when: false}
    - {pinion.cluster.stop: {reason: two}, ignore_errors: true, register: result}
    - debug: {msg: "went on after {{ result.msg }}, {{ result.failed }}"}
`})
	printed, _ := s.play(filepath.Join(s.dir, "own.yml"))
	printed.succeeded().says("went on after two, True", "w2: done").omits("has stopped")
}

func TestSerialFollowsALabel(t *testing.T) {
	s := simulate(t, "SIMULATED_PENDING=w1 w2 w3")
	// A host's own serial is that of its machine.
	write(t, s.dir, map[string]string{"hosts.ini": read(t, filepath.Join(s.dir, "hosts.ini")) + "w3 ip=192.0.2.13\n", "group_vars/all.yml": "serial: X 17\n",
		"host_vars/w1.yml": "node_labels: {rack: a}\n", "host_vars/w2.yml": "node_labels: {rack: b}\n", "host_vars/w3.yml": "node_labels: {rack: a}\n"})
	for serial, want := range map[string]string{"serial=rack": "w1 w3 | w2", "serial=2": "w1 w2 | w3", `{"serial": [1, "100%"]}`: "w1 | w2 w3", "other=1": "w1 | w2 | w3"} {
		var batches []string
		for batch := range strings.SplitSeq(s.calls("cluster.yml", "-e", serial).text, "node_release") {
			if hosts := regexp.MustCompile(`\w+:node_lookup`).FindAllString(batch, -1); hosts != nil {
				batches = append(batches, strings.ReplaceAll(strings.Join(slices.Sorted(slices.Values(hosts)), " "), ":node_lookup", ""))
			}
		}
		if got := strings.Join(batches, " | "); got != want {
			t.Errorf("%s gives the batches %s, want %s", serial, got, want)
		}
	}
	printed, calls := s.play("cluster.yml", "-e", "serial=zone")
	printed.failed().says("w1, w2, w3: serial: the node has no label zone")
	calls.omits("cluster_lock", "node_setup")
}

func TestComputedGroupsReachTheOperatorsOwnPlays(t *testing.T) {
	s := simulate(t)
	write(t, s.dir, map[string]string{"group_vars/k8s_cluster.yml": "greeting: hello\n", "own.yml": `- import_playbook: pinion.cluster.prepare
- {hosts: k8s_cluster, gather_facts: false, tasks: [debug: {msg: "{{ greeting }} {{ hostvars.w2.greeting }} {{ groups.k8s_cluster | length }}"}]}
`})
	printed, _ := s.play(filepath.Join(s.dir, "own.yml"), "--limit", "w1")
	printed.succeeded().says("hello hello 5")
}
