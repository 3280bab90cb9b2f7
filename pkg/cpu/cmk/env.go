// Package cmk lets workloads written for Intel's CPU Manager for Kubernetes run on Pinion's pools: CMK's variables,
// and its isolate command.
package cmk

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"pinion/pkg/base/cpulist"
	"pinion/pkg/cpu/cpuplan"
)

// Path is where CMK's manifests expect its command, on the host and in the container.
const Path = "/opt/bin/cmk"

const (
	envAssigned = "CMK_CPUS_ASSIGNED"
	envMask     = "CMK_CPUS_ASSIGNED_MASK"
	envShared   = "CMK_CPUS_SHARED"
	envInfra    = "CMK_CPUS_INFRA"
	envNumCores = "CMK_NUM_CORES"
)

// AssignedVariables describes a workload's own CPUs. The mask is upper-case hex with no prefix, as CMK wrote it.
func AssignedVariables(cpus cpulist.Set) map[string]string {
	mask := strings.ToUpper(strings.ReplaceAll(cpus.Mask(), ",", ""))
	return map[string]string{envAssigned: spell(cpus), envMask: mask}
}

// PoolVariables describes the node's other pools.
func PoolVariables(plan cpuplan.Plan) map[string]string {
	return map[string]string{envShared: spell(plan.Shared.CPUs()), envInfra: spell(plan.Housekeeping.CPUs())}
}

// spell writes every CPU out. CMK never wrote ranges, so its users split on commas.
func spell(cpus cpulist.Set) string {
	var words []string
	for _, cpu := range cpus.List() {
		words = append(words, strconv.Itoa(cpu))
	}
	return strings.Join(words, ",")
}

// SetEnv returns an environment in which the variables replace any of the same name.
func SetEnv(env []string, variables map[string]string) []string {
	env = slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		_, replaced := variables[name]
		return replaced
	})
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		env = append(env, name+"="+variables[name])
	}
	return env
}
