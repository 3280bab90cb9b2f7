package controller

import (
	"path/filepath"
	"strings"
	"testing"

	"pinion/pkg/config/settings"
	"pinion/pkg/config/settings/settingstest"
	"pinion/pkg/cpu/latency"
)

func TestLatencyIsJudgedByEitherToolAndSaved(t *testing.T) {
	result := &latency.Result{Node: "w1", Started: "2027-01-02T03:04:05Z", CPUs: []latency.CPU{
		{CPU: 2, Tools: map[string]latency.Measurement{"oslat": {Max: 20}}},
		{CPU: 3, Tools: map[string]latency.Measurement{"cyclictest": {Max: 21}}, Threads: map[string]int64{"kworker/3:0": 4}},
	}}
	for limit, want := range map[int]string{0: "", 21: "", 20: "above 20 us on the CPUs 3."} {
		in := latencyReportInput{Run: settings.Run{ArtifactsDir: t.TempDir()}, Settings: settingstest.Host(t, map[string]any{"latency_max_us": limit}), Result: result}
		out, err := reportLatency(nil, in)
		files, _ := filepath.Glob(in.Run.ArtifactsDir + "/latency/w1-20270102T030405Z.*")
		if err != nil || (out.Fault == "") != (want == "") || !strings.Contains(out.Fault, want) || len(files) != 2 || !strings.Contains(out.Lines[1], "kworker/3:0 x4") {
			t.Errorf("at %d: %+v, %v, with %v", limit, out, err, files)
		}
	}
}
