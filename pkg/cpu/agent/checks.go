package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"pinion/pkg/cpu/agent/config"
	"pinion/pkg/cpu/agentreport"
	"pinion/pkg/cpu/isolation/verify"
	"pinion/pkg/cpu/pools"
	"pinion/pkg/cpu/shim"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/engine"
	"pinion/pkg/kubernetes/engine/driver"
)

// askEngineEvery spaces out the question to the running engine, which can make it run three programs.
const askEngineEvery = 30 * time.Second

// checker decides whether the node may offer its pools.
type checker struct {
	host   *host.Host
	config *config.Config

	asked      time.Time
	liveBypass error
}

func (c *checker) run(ctx context.Context) verify.Report {
	checks := verify.Run(c.host.Root, c.config.Isolation)
	switch c.config.Mode {
	case config.ModeAgent:
		checks = append(checks, result(agentreport.CheckPools, c.poolFile()), result(agentreport.CheckRuntime, c.runtime(ctx)),
			result(agentreport.CheckKubelet, c.kubeletPolicy("none")))
	case config.ModeKubelet:
		checks = append(checks, result(agentreport.CheckKubelet, c.kubeletPolicy("static")))
	}
	return checks
}

func result(name string, err error) agentreport.Check {
	if err != nil {
		return agentreport.Check{Name: name, Detail: err.Error()}
	}
	return agentreport.Check{Name: name, OK: true}
}

func (c *checker) poolFile() error {
	f, err := pools.Load(c.host.Path(pools.Path))
	if err == nil && (f.PassThrough || !f.Equal(c.config.Isolation.Plan)) {
		err = fmt.Errorf("%s does not hold the pools %s", pools.Path, c.config.Isolation.Plan)
	}
	return err
}

// runtime fails as soon as the files bypass the shim, which is before the engine's next start makes that real.
func (c *checker) runtime(ctx context.Context) error {
	configured, err := engine.Named(c.config.Engine.Name).Handlers(c.host, c.config.Engine)
	if err == nil {
		err = driver.Bypass(configured)
	}
	if err != nil {
		// Whoever mends the files may not restart the engine, so it is asked again at once.
		c.asked = time.Time{}
		return err
	}
	for _, handler := range configured {
		if !c.host.Exists(handler.Runtime) {
			return fmt.Errorf("%s, a link to %s, is missing", handler.Runtime, shim.Binary)
		}
	}
	if c.liveBypass != nil || time.Since(c.asked) >= askEngineEvery {
		ctx, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		// An engine that does not answer starts no containers, so the last verdict stands.
		if live, err := engine.Named(c.config.Engine.Name).LiveHandlers(ctx, c.config.Engine); err == nil {
			c.asked, c.liveBypass = time.Now(), driver.Bypass(live)
		}
	}
	if c.liveBypass != nil {
		return fmt.Errorf("in the running %s, %w", c.config.Engine.Name, c.liveBypass)
	}
	return nil
}

// kubeletPolicy reads the policy that kubelet last started with. Two allocators would give out the same CPUs.
func (c *checker) kubeletPolicy(want string) error {
	path := filepath.Join(c.config.KubeletRoot, "cpu_manager_state")
	data, err := c.host.ReadOptional(path)
	state := struct{ PolicyName string }{"none"}
	if data != nil {
		err = errors.Join(err, json.Unmarshal(data, &state))
	}
	switch {
	case err != nil:
		return fmt.Errorf("%s: %w", path, err)
	case state.PolicyName != want:
		return fmt.Errorf("kubelet's CPU manager policy is %s, and cpu_pinning_mode %s needs %s", state.PolicyName, c.config.Mode, want)
	}
	return nil
}
