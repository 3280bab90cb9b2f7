package controller

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"pinion/pkg/ansible/protocol"
	"pinion/pkg/base/change"
	"pinion/pkg/config/live"
	"pinion/pkg/config/settings"
	"pinion/pkg/lifecycle/records"
)

type takeoverReportInput struct {
	Run       settings.Run
	Cluster   settings.Cluster
	Settings  map[string]settings.Host
	OfHosts   map[string]live.Differences `optional:"true"`
	OfCluster records.ClusterDifferences
}

type takeoverReportResult struct {
	Table   string `json:"table" doc:"A line for each live setting that would be changed, kept or lost."`
	Refused bool   `json:"refused" doc:"One would be lost."`
	Reason  string `json:"reason" doc:"What to do about that."`
}

var takeoverReportModule = protocol.Define(protocol.Spec{
	Name:        "takeover_report",
	Summary:     "Say what a takeover would change or lose",
	Description: []string{"Writes the variables that would keep what is lost to takeover.yml in artifacts_dir, also in check mode."},
	Examples:    "- name: Report\n  pinion.cluster.takeover_report:\n  run_once: true\n",
}, func(call *protocol.Call, in takeoverReportInput) (result takeoverReportResult, err error) {
	found := map[string]live.Differences{"": in.OfCluster.Found}
	maps.Copy(found, in.OfHosts)
	in.Settings[""] = settings.Host{Cluster: in.Cluster}
	report := live.Gather(found, in.Settings, in.Run.TakeoverDrop)
	// It is a report, which is what a check is run for. An earlier one no longer holds.
	path := filepath.Join(in.Run.ArtifactsDir, "takeover.yml")
	if err := os.RemoveAll(path); err != nil {
		return result, err
	}
	if result.Table = cmp.Or(strings.Join(report.Lines, "\n"), "No live setting differs.") + "\n"; len(report.Stopping) == 0 {
		return result, nil
	}
	result.Refused = true
	result.Reason = fmt.Sprintf("The inventory lacks %d live settings, listed above as lost or must stay, so nothing was changed. "+
		"Fix: keep each with a variable, or give up one that is lost by listing its name in takeover_drop.", len(report.Stopping))
	if len(report.Variables)+len(report.ByHost) == 0 {
		return result, nil
	}
	result.Reason += " The variables that Pinion knows of are in " + path
	if err := PrepareSecretsDir(&change.Log{}, in.Run.ArtifactsDir, "takeover.yml"); err != nil {
		return result, err
	}
	return result, renameio.WriteFile(path, report.Text(), 0o600, renameio.IgnoreUmask())
})
