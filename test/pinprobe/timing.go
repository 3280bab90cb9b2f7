//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"time"
)

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

// jitter reads the clock in a loop, as a poller reads its ring. A long gap between two reads is time without the CPU.
func jitter() error {
	const length, stall = 10 * time.Second, 50 * time.Microsecond
	debug.SetGCPercent(-1)
	var longest, lost, last time.Duration
	for start := time.Now(); last < length; {
		now := time.Since(start)
		if gap := now - last; gap > stall {
			longest, lost = max(longest, gap), lost+gap
		}
		last = now
	}
	return json.NewEncoder(os.Stdout).Encode(map[string]float64{"longest-stall-ms": milliseconds(longest), "stalled-%": 100 * float64(lost) / float64(last)})
}

// create alternates between the two runtimes, so that both meet the same load, and prints medians.
func create(bundle, bare, shim string) error {
	const rounds = 100
	config, err := os.ReadFile(filepath.Join(bundle, "config.json"))
	if err != nil {
		return err
	}
	samples := map[string][]time.Duration{}
	for round := range rounds {
		took := map[string]time.Duration{}
		for _, program := range [][]string{{bare, shim}, {shim, bare}}[round%2] {
			if err := os.WriteFile(filepath.Join(bundle, "config.json"), config, 0o644); err != nil {
				return err
			}
			start := time.Now()
			if err := run(program, "create", "--bundle", bundle, "pinprobe"); err != nil {
				return err
			}
			took[program] = time.Since(start)
			if err := run(bare, "delete", "--force", "pinprobe"); err != nil {
				return err
			}
		}
		for name, sample := range map[string]time.Duration{"bare-ms": took[bare], "shim-ms": took[shim], "added-ms": took[shim] - took[bare]} {
			samples[name] = append(samples[name], sample)
		}
	}
	medians := map[string]float64{}
	for name, all := range samples {
		slices.Sort(all)
		medians[name] = milliseconds(all[rounds/2])
	}
	return json.NewEncoder(os.Stdout).Encode(medians)
}

// run passes on real files: the container would hold a pipe open, and Run would wait for it.
func run(argv ...string) error {
	command := exec.Command(argv[0], argv[1:]...)
	command.Stderr = os.Stderr
	if err := command.Run(); err != nil {
		return fmt.Errorf("%q: %w", argv, err)
	}
	return nil
}
