package pinning_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"pinion/pkg/config/settings"
	"pinion/pkg/cpu/agent/config"
	"pinion/pkg/cpu/agentreport"
	"pinion/pkg/cpu/isolation"
	"pinion/pkg/cpu/isolation/verify"
	"pinion/pkg/cpu/pinning"
)

func TestVerifyLooksAtTheAgentThatRuns(t *testing.T) {
	for want, spoil := range map[string]func(*testHost){
		"<nil>":                       func(*testHost) {},
		"pinion-agent is not running": func(th *testHost) { th.active["pinion-agent.service"] = false },
		"but the node runs":           func(th *testHost) { th.s.CPUIsolationExclusiveCores = settings.CountOf(2) },
		"but pinion-agent runs":       func(th *testHost) { th.s.CPUIsolationEnabled = false },
	} {
		th := pinned(t)
		th.s.CPUIsolationMethod, th.s.CPUIsolationExclusiveCores = verify.MethodCpuset, settings.CountOf(1)
		planned, err := isolation.Planned(th.Host, th.s)
		if err != nil {
			t.Fatal(err)
		}
		text, err := json.Marshal(agentreport.Report{Version: agentreport.Version, Plan: planned.Plan})
		if err != nil {
			t.Fatal(err)
		}
		th.write(config.ReportPath, string(text))
		spoil(th)
		if got := fmt.Sprint(pinning.Verify(th.Host, th.s)); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
