package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/google/renameio/v2"

	"pinion/pkg/cpu/agent/config"
	"pinion/pkg/cpu/agentreport"
	"pinion/pkg/cpu/isolation/verify"
	"pinion/pkg/cpu/pools"
	"pinion/pkg/cpu/shim"
	"pinion/pkg/kubernetes/engine/inspect"
	"pinion/pkg/kubernetes/engine/readers"
)

// askEngineEvery spaces out the question to the running engine, which can make it run three programs.
const askEngineEvery = 30 * time.Second

// check decides whether the node may offer its pools.
func (a *Agent) check(ctx context.Context) verify.Report {
	checks := verify.Run(a.host.Root, a.config.Isolation)
	if a.config.Mode == config.ModeNone {
		return checks
	}
	policy := map[string]string{config.ModeAgent: "none", config.ModeKubelet: "static"}[a.config.Mode]
	return append(checks, result(agentreport.CheckPools, a.checkPools()), result(agentreport.CheckRuntime, a.checkRuntime(ctx)),
		result(agentreport.CheckKubelet, a.checkKubelet(policy)))
}

// tellShim has it refuse exclusive CPUs while the checks fail, since nothing can make kubelet withhold them. kubelet's own policy
// is left out: that check fails in any boot until kubelet has started.
func (a *Agent) tellShim(r *agentreport.Report) error {
	failed := verify.Report(slices.DeleteFunc(r.Failed(), func(c agentreport.Check) bool { return c.Name == agentreport.CheckKubelet }))
	if a.config.Mode == config.ModeKubelet && !failed.OK() {
		return renameio.WriteFile(a.host.Path(pools.WithdrawnPath), []byte(failed.Err().Error()), 0o644)
	}
	return os.RemoveAll(a.host.Path(pools.WithdrawnPath))
}

func result(name string, err error) agentreport.Check {
	if err != nil {
		return agentreport.Check{Name: name, Detail: err.Error()}
	}
	return agentreport.Check{Name: name, OK: true}
}

func (a *Agent) checkPools() error {
	f, err := pools.Load(a.host.Path(pools.Path))
	if err == nil && (f.PassThrough || f.ByKubelet != (a.config.Mode == config.ModeKubelet) || !f.Equal(a.config.Isolation.Plan)) {
		err = fmt.Errorf("%s does not hold the pools %s", pools.Path, a.config.Isolation.Plan)
	}
	return err
}

// checkRuntime fails as soon as the files bypass the shim, which is before the engine's next start makes that real.
func (a *Agent) checkRuntime(ctx context.Context) error {
	configured, err := readers.Named(a.config.Engine.Name).Handlers(a.host, a.config.Engine)
	if err == nil {
		err = inspect.Bypass(configured)
	}
	if err != nil {
		// Whoever mends the files may not restart the engine, so it is asked again at once.
		a.asked = time.Time{}
		return err
	}
	for _, handler := range configured {
		if !a.host.Exists(handler.Runtime) {
			return fmt.Errorf("%s, a link to %s, is missing", handler.Runtime, shim.Binary)
		}
	}
	if a.liveBypass != nil || time.Since(a.asked) >= askEngineEvery {
		ctx, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		// An engine that does not answer starts no containers, so the last verdict stands.
		if live, err := readers.Named(a.config.Engine.Name).LiveHandlers(ctx, a.config.Engine); err == nil {
			a.asked, a.liveBypass = time.Now(), inspect.Bypass(live)
		}
	}
	if a.liveBypass != nil {
		return fmt.Errorf("in the running %s, %w", a.config.Engine.Name, a.liveBypass)
	}
	return nil
}

// checkKubelet reads the policy that kubelet last started with. Two allocators would give out the same CPUs.
func (a *Agent) checkKubelet(want string) error {
	path := filepath.Join(a.config.KubeletRoot, config.CPUState)
	data, err := a.host.ReadOptional(path)
	state := struct{ PolicyName string }{"none"}
	if data != nil {
		err = errors.Join(err, json.Unmarshal(data, &state))
	}
	switch {
	case err != nil:
		return fmt.Errorf("%s: %w", path, err)
	case state.PolicyName != want:
		return fmt.Errorf("kubelet's CPU manager policy is %s, and cpu_pinning_mode %s needs %s", state.PolicyName, a.config.Mode, want)
	}
	return nil
}
