package controller

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"pinion/pkg/ansible/protocol"
	"pinion/pkg/base/cpulist"
	"pinion/pkg/config/settings"
	"pinion/pkg/cpu/latency"
)

type latencyReportInput struct {
	Run      settings.Run
	Settings settings.Host
	Result   *latency.Result
}

type latencyReportResult struct {
	Lines []string `json:"lines" doc:"A line for each CPU, with its worst case and what else ran there, and one with the files."`
	Fault string   `json:"fault" doc:"Which CPUs are above latency_max_us. It is empty where none is."`
}

var latencyReportModule = protocol.Define(protocol.Spec{
	Name:        "latency_report",
	Summary:     "Save and judge a host's latency test",
	Description: []string{"Writes HOST-TIME.json and HOST-TIME.svg to the folder latency in artifacts_dir."},
	Examples:    "- name: Report\n  pinion.cluster.latency_report:\n",
}, reportLatency)

func reportLatency(_ *protocol.Call, in latencyReportInput) (out latencyReportResult, err error) {
	r, limit := in.Result, in.Settings.LatencyMaxUS
	if r == nil {
		return latencyReportResult{Lines: []string{"Nothing was measured."}}, nil
	}
	var late cpulist.Set
	for _, c := range r.CPUs {
		if out.Lines = append(out.Lines, c.String()); limit > 0 && c.Worst() > float64(limit) {
			late = late.Union(cpulist.Of(c.CPU))
		}
	}
	if !late.IsEmpty() {
		out.Fault = fmt.Sprintf("%s: latency_max_us: the worst case is above %d us on the CPUs %s. Fix: see above what else ran there.", in.Settings.Name, limit, late)
	}
	name := filepath.Join(in.Run.ArtifactsDir, "latency", r.Node+"-"+strings.NewReplacer("-", "", ":", "").Replace(r.Started))
	out.Lines = append(out.Lines, "Saved as "+name+".json and .svg")
	text, _ := json.MarshalIndent(r, "", " ") // Its numbers came from JSON.
	// The directory above is also that of the cluster's keys.
	return out, errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), renameio.WriteFile(name+".json", append(text, '\n'), 0o644), renameio.WriteFile(name+".svg", r.Picture(limit), 0o644))
}
