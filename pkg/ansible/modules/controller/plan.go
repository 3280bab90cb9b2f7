package controller

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"time"

	"pinion/pkg/ansible/protocol"
	"pinion/pkg/base/problem"
	"pinion/pkg/config/settings"
	"pinion/pkg/kubernetes/backup"
	"pinion/pkg/kubernetes/identity"
	"pinion/pkg/lifecycle/facts"
	"pinion/pkg/lifecycle/plan"
)

type planInput struct {
	Action  string   `json:"action" choices:"install,scale,upgrade,migrate,reboot,renew,rotate,verify,remove,reset,backup,restore,takeover,latency" doc:"What the run is for. Unset, it is what an earlier call said, or install."`
	Hosts   []string `json:"hosts" doc:"The hosts that --limit lets through. Only the first call needs it."`
	Alive   []string `json:"alive" doc:"Those of hosts on which preflight has not failed. Only the first call needs it."`
	Targets []string `json:"targets" doc:"The nodes to remove. Only the first call needs it."`

	Run             settings.Run
	Settings        map[string]settings.Host
	ClusterSettings settings.Cluster
	Request         *plan.Request
	Facts           map[string]facts.Facts `optional:"true"`
	Plan            plan.Plan              `optional:"true"`
	Cluster         *plan.Cluster
	Statuses        map[string]facts.Status `optional:"true"`
}

type planOutput struct {
	AnsibleFacts map[string]any `json:"ansible_facts" doc:"pinion_plan holds the host lists that later plays aim at."`

	Request         *plan.Request
	Plan            *plan.Plan
	Brief           *plan.Brief
	Orders          map[string]plan.Orders
	ClusterSettings *settings.Cluster
	Settings        map[string]settings.Host
}

var planModule = protocol.Define(protocol.Spec{
	Name:    "plan",
	Summary: "Decide what a run does to which hosts",
	Description: []string{"Runs on the controller, and each call takes the next step: to prove who each host is and choose the control " +
		"plane to ask, to report every problem before anything changes, and to list the hosts that join, reboot or are drained."},
	Examples: "- name: Plan\n  pinion.cluster.plan:\n  run_once: true\n  delegate_to: localhost\n  delegate_facts: true\n",
}, makePlan)

func makePlan(call *protocol.Call, in planInput) (out planOutput, err error) {
	out.AnsibleFacts = map[string]any{}
	known := plan.Input{Run: in.Run, ClusterSettings: in.ClusterSettings, Settings: in.Settings, Facts: in.Facts,
		CheckMode: call.Log.Check, Now: time.Now()}
	if in.Request != nil && in.Action == "" {
		known.Request = *in.Request
	} else if known.Request, err = newRequest(call.Controller, in); err != nil {
		return out, err
	}
	if text, _ := os.ReadFile(in.Run.KubeconfigFile()); in.Run.KubeconfigLocalhost && len(text) > 0 {
		known.SavedKubeconfig = new(identity.ReadKubeconfig(text, os.ReadFile))
	}
	var outcome plan.Outcome
	switch known.Next {
	case plan.Identifying:
		outcome = plan.Identify(known)
	case plan.Deciding:
		if in.Cluster == nil {
			return out, protocol.MissingRecord[plan.Cluster]()
		}
		outcome = plan.Decide(known, *in.Cluster)
		if lock := in.Cluster.Lock; lock != nil && outcome.Plan.Locks && !call.Log.Check {
			if err := known.Holder.MayTake(*lock, in.Run.ForceUnlock); err != nil {
				return out, err
			}
			outcome.Plan.TakeOver = lock
		}
	case plan.Scheduling:
		outcome = plan.Schedule(known, in.Plan, *cmp.Or(in.Cluster, &plan.Cluster{}), in.Statuses)
	}
	for _, warning := range outcome.Warnings {
		call.Log.Warn("%s", warning)
	}
	problems := slices.Concat(outcome.Problems, missingHooks("pre_drain_hooks", in.Run.PreDrainHooks),
		missingHooks("post_upgrade_hooks", in.Run.PostUpgradeHooks))
	if len(problems) > 0 {
		return out, problems
	}
	out.AnsibleFacts["pinion_plan"] = outcome.Plan
	out.Request, out.Plan, out.Orders = &outcome.Progress, &outcome.Plan, outcome.Orders
	out.Brief = new(outcome.Plan.Brief(in.Run))
	out.Settings, out.ClusterSettings = outcome.Settings, outcome.FilledCluster
	return out, nil
}

func newRequest(by protocol.Controller, in planInput) (plan.Request, error) {
	r := plan.Request{Action: cmp.Or(in.Action, plan.Install), InRun: in.Hosts, Serial: by.Serial}
	r.Holder = plan.Holder{User: by.User, Controller: by.Hostname, PID: by.PID, Birth: plan.Birth(by.PID),
		Playbook: filepath.Base(by.Playbook), Since: time.Now().UTC().Format(time.RFC3339)}
	if r.InRun == nil {
		r.InRun = in.Run.Inventory.Hosts()
	}
	r.Targets = slices.DeleteFunc(in.Targets, func(name string) bool { return !slices.Contains(r.InRun, name) })
	if in.Alive != nil && len(in.Alive) < len(in.Hosts) {
		failed := slices.DeleteFunc(in.Hosts, func(name string) bool { return slices.Contains(in.Alive, name) })
		return r, problem.List{{Host: problem.Some(failed), Message: "preflight could not run, so nothing was changed", Fix: "mend the error above"}}
	}
	if does := plan.Actions[r.Action]; does.Restores || does.StartsCluster && in.Run.BackupFile != "" {
		id, b, err := backup.Identify(in.Run.BackupFile, by.Files, does.StartsCluster)
		if err == nil && does.StartsCluster && backup.IsSnapshot(in.Run.BackupFile) && in.Run.BackupKeysFile != "" {
			b.Keys, err = backup.KeysOf(in.Run.BackupKeysFile)
		}
		keys, keysErr := backup.KeyNames(b.Keys)
		if err := cmp.Or(err, keysErr); err != nil {
			return r, unreadableBackup(err)
		}
		r.Backup = plan.LostCluster{Version: b.Contents.KubeVersion(), DaemonSets: b.Contents.DaemonSets, Renews: b.Renews, SecretKeys: keys}
		r.BackupClusterID, r.BackupLacksKeys = id, backup.IsSnapshot(in.Run.BackupFile) && in.Run.BackupKeysFile == ""
	}
	return r, nil
}

func missingHooks(variable string, files []string) (problems problem.List) {
	for _, file := range files {
		if _, err := os.Stat(file); err != nil {
			problems.Add(variable, "name a task file on the controller", "%v", err)
		}
	}
	return problems
}
