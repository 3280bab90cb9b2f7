package controller

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"pinion/pkg/ansible/protocol"
	"pinion/pkg/base/problem"
	"pinion/pkg/config/settings"
	"pinion/pkg/kubernetes/backup"
	"pinion/pkg/kubernetes/identity"
	"pinion/pkg/lifecycle/plan"
)

type planArgs struct {
	Action  string   `json:"action" choices:"install,scale,upgrade,migrate,reboot,renew,verify,remove,reset,backup,restore" doc:"What the run is for. Unset, it is what an earlier call said, or install."`
	Hosts   []string `json:"hosts" doc:"The nodes that --limit lets through. Only the first call needs it."`
	Alive   []string `json:"alive" doc:"Those of hosts on which preflight has not failed. Only the first call needs it."`
	Targets []string `json:"targets" doc:"The nodes to remove. Only the first call needs it."`
}

type planResult struct {
	AnsibleFacts map[string]any `json:"ansible_facts" doc:"pinion_plan holds the host lists that later plays aim at."`
}

// planRequest is what the first call of a run leaves for the later ones.
type planRequest struct {
	planArgs
	Holder plan.Holder `json:"holder"`
	Looked bool        `json:"looked"`
	Mended bool        `json:"mended"`
}

func init() {
	Modules.Add(protocol.Define(protocol.Spec{
		Name:    "plan",
		Summary: "Decide what a run does to which hosts",
		Description: []string{"Runs on the controller, on all that the run has gathered so far: first to prove who each host is and choose the control plane to ask, then to report " +
			"every problem before anything changes, and last to list the hosts that join, reboot or are drained."},
		Examples: "- name: Plan\n  pinion.cluster.plan:\n  run_once: true\n  delegate_to: localhost\n  delegate_facts: true\n",
		Reads:    []string{"run/request", "run/settings", "run/cluster", "all/settings", "all/facts", "all/status"},
	}, makePlan))
}

func makePlan(call *protocol.Call, args planArgs) (planResult, error) {
	result := planResult{AnsibleFacts: map[string]any{}}
	by := call.Controller
	request := planRequest{planArgs: args, Holder: plan.Holder{User: by.User, Controller: by.Hostname, PID: by.PID, Birth: plan.Birth(by.PID),
		Playbook: filepath.Base(by.Playbook), Since: time.Now().UTC().Format(time.RFC3339)}}
	in := plan.Input{Now: time.Now()}
	if err := call.Need(map[string]any{"run/settings": &in.Run, "all/settings": &in.Settings}); err != nil {
		return result, err
	}
	optional := map[string]any{"all/facts": &in.Facts}
	if args.Action == "" {
		request.Action = plan.Install
		optional["run/request"], optional["run/cluster"], optional["all/status"] = &request, &in.Cluster, &in.Status
	} else {
		// An earlier playbook of the same ansible-playbook command may have left its records.
		call.Save("run/cluster", nil)
		call.Save("all/status", nulls(in.Run.Inventory.Nodes))
	}
	for key, into := range optional {
		if _, err := call.Record(key, into); err != nil {
			return result, err
		}
	}
	if !anySetUp(in) {
		in.Status = nil
	}
	in.Action, in.InRun, in.Targets = request.Action, request.Hosts, request.Targets
	if in.InRun == nil {
		in.InRun = in.Run.Inventory.Nodes
	}
	in.Targets = slices.DeleteFunc(slices.Clone(in.Targets), func(name string) bool { return !slices.Contains(in.InRun, name) })

	if request.Alive != nil && len(request.Alive) < len(request.Hosts) {
		failed := slices.DeleteFunc(request.Hosts, func(name string) bool { return slices.Contains(request.Alive, name) })
		return result, problem.List{{Host: problem.Hosts(failed), Message: "preflight could not run, so nothing was changed", Fix: "mend the error above"}}
	}
	if err := readIdentities(&in); err != nil {
		return result, err
	}
	in.Looked, in.Mended = request.Looked, request.Mended
	outcome := plan.Make(in)
	p := &outcome.Plan
	request.Looked, request.Mended = true, request.Mended || len(p.LookAt) == 0
	call.Save("run/request", request)
	p.Holder = request.Holder
	if in.Cluster != nil && in.Cluster.Lock != nil && !call.Log.Check && p.Locks {
		if err := p.Holder.MayTake(*in.Cluster.Lock, in.Run.ForceUnlock); err != nil {
			return result, err
		}
		p.TakeOver = in.Cluster.Lock
	}
	outcome.Problems = append(outcome.Problems, setGates(p, in.Run, by.InventoryDir)...)
	if in.Status == nil {
		for _, warning := range outcome.Warnings {
			call.Log.Warn("%s", warning)
		}
		if len(outcome.Settings) > 0 {
			call.Save("all/settings", outcome.Settings)
		}
		call.Save("all/orders", outcome.Orders)
	}
	call.Save("run/plan", p)
	if len(outcome.Problems) == 0 {
		result.AnsibleFacts["pinion_plan"] = p
	}
	return result, outcome.Problems.Err()
}

// readIdentities finds the clusters to which the controller's own files belong.
func readIdentities(in *plan.Input) error {
	if text, _ := os.ReadFile(in.Run.KubeconfigFile()); in.Run.KubeconfigLocalhost && len(text) > 0 {
		in.SavedKubeconfig = new(identity.ReadKubeconfig(text, os.ReadFile))
	}
	if in.Action != plan.Restore && (in.Action != plan.Install || in.Run.BackupFile == "") {
		return nil
	}
	ca, err := backup.CA(in.Run.BackupFile)
	if err != nil {
		return problem.List{{Variable: "backup_file", Message: err.Error(), Fix: "give -e backup_file=PATH, the full path of a file that backup.yml wrote"}}
	}
	in.BackupClusterID = identity.ClusterID(ca)
	return nil
}

func nulls(hosts []string) map[string]any {
	records := map[string]any{}
	for _, name := range hosts {
		records[name] = nil
	}
	return records
}

// anySetUp drops the statuses that were cleared, and reports whether one is left.
func anySetUp(in plan.Input) bool {
	for name, status := range in.Status {
		if status.BootID == "" {
			delete(in.Status, name)
		}
	}
	return len(in.Status) > 0
}

func setGates(p *plan.Plan, run settings.Run, inventoryDir string) (problems problem.List) {
	hooks := func(variable string, files []string) []string {
		paths := []string{}
		for _, file := range files {
			if !filepath.IsAbs(file) {
				file = filepath.Join(inventoryDir, file)
			}
			if _, err := os.Stat(file); err != nil {
				problems.Add(variable, "name a task file on the controller", "%v", err)
			}
			paths = append(paths, file)
		}
		return paths
	}
	p.Before = plan.Gate{Confirm: run.UpgradeNodeConfirm, Seconds: run.UpgradeNodePauseSeconds, Hooks: hooks("pre_drain_hooks", run.PreDrainHooks)}
	p.After = plan.Gate{Confirm: run.UpgradeNodePostUpgradeConfirm, Seconds: run.UpgradeNodePostUpgradePauseSeconds, Hooks: hooks("post_upgrade_hooks", run.PostUpgradeHooks)}
	p.Confirmed = run.SkipConfirmation || run.ResetConfirmation && p.Action == plan.Reset
	return problems
}
