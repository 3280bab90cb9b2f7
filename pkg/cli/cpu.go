package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"pinion/pkg/base/cpulist"
	"pinion/pkg/cli/screen"
	"pinion/pkg/cpu/cpuplan"
	"pinion/pkg/cpu/topology"
	"pinion/pkg/cpu/tuning/profile"
)

type cpuPlanOptions struct {
	// root is where this machine's /sys and /proc are.
	root, topology, layout, tuning string
	exclusive, shared              cpuPoolFlags
	loadBalancing, json            bool
}

type cpuPoolFlags struct{ cores, cpus string }

func newCPUPlanCommand(root string) *cobra.Command {
	o := cpuPlanOptions{root: root}
	cmd := &cobra.Command{
		Use:   "plan",
		Short: "Show the pools, kernel arguments and group_vars for a machine",
		Long: `Divide a machine's cores into the housekeeping, shared and exclusive pools, as
cluster.yml would. Nothing is changed. With no pool flags, it shows the cores
that this machine's kernel already isolates.`,
		Example: `  pinion cpu plan --exclusive-cores 8 --shared-cores 2
  ssh server lscpu -e | pinion cpu plan --topology - --exclusive-cores 0:4,1:4
  pinion cpu plan --topology lscpu.txt --exclusive-cores 4 --layout spread --json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(cmd) },
	}
	flags := cmd.Flags()
	flags.StringVar(&o.topology, "topology", "", "plan for saved lscpu -p or lscpu -e output in `FILE` (- is standard input)")
	for name, pool := range map[string]*cpuPoolFlags{cpuplan.Exclusive: &o.exclusive, cpuplan.Shared: &o.shared} {
		flags.StringVar(&pool.cores, name+"-cores", "", "`N` "+name+" cores, or NODE:N,NODE:N by NUMA node")
		flags.StringVar(&pool.cpus, name+"-cpus", "", "the "+name+" CPUs as a `LIST` with every thread of their cores, such as 2-7,18-23")
	}
	flags.StringVar(&o.layout, "layout", cpuplan.Packed, "packed fills one NUMA node first, spread alternates")
	flags.BoolVar(&o.loadBalancing, "load-balancing", true, "false adds domain to isolcpus, for programs that pin each thread")
	flags.StringVar(&o.tuning, "tuning-profile", profile.None, "also show what low-latency or realtime sets")
	flags.BoolVar(&o.json, "json", false, "print JSON")
	return cmd
}

func (o cpuPlanOptions) run(cmd *cobra.Command) error {
	exclusive, exclusiveErr := o.exclusive.size(cmd, cpuplan.Exclusive)
	shared, sharedErr := o.shared.size(cmd, cpuplan.Shared)
	if err := errors.Join(exclusiveErr, sharedErr); err != nil {
		return err
	}
	if !slices.Contains([]string{profile.None, profile.LowLatency, profile.Realtime}, o.tuning) {
		return fmt.Errorf("--tuning-profile %q is not none, low-latency or realtime", o.tuning)
	}
	machine, err := o.machine(cmd.InOrStdin())
	if err != nil {
		return err
	}
	report := cpuPlanReport{
		request:       cpuplan.Request{Exclusive: exclusive, Shared: shared, Layout: o.layout, Tickless: true},
		loadBalancing: o.loadBalancing, tuning: o.tuning,
	}
	if o.topology == "" && o.exclusive == (cpuPoolFlags{}) && o.shared == (cpuPoolFlags{}) {
		if err := report.adopt(o.root, machine); err != nil {
			return err
		}
	}
	if report.plan, err = cpuplan.New(machine, report.request); err != nil {
		return explainRefusals(err)
	}
	out := cmd.OutOrStdout()
	if o.json {
		return report.writeJSON(out)
	}
	_, err = io.WriteString(out, report.text(screen.StyleFor(out)))
	return err
}

func (o cpuPlanOptions) machine(stdin io.Reader) (topology.Topology, error) {
	if o.topology == "" {
		machine, err := topology.Read(o.root)
		if err != nil {
			err = fmt.Errorf("read this machine's CPUs: %w; give a server's lscpu -e output with --topology", err)
		}
		return machine, err
	}
	if o.topology != "-" {
		file, err := os.Open(o.topology)
		if err != nil {
			return topology.Topology{}, fmt.Errorf("--topology: %w", err)
		}
		defer func() { _ = file.Close() }()
		stdin = file
	}
	// No row of lscpu is this long, so the limit only stops a file that is something else.
	text, err := io.ReadAll(io.LimitReader(stdin, 1024*(cpulist.MaxCPU+1)))
	if err != nil {
		return topology.Topology{}, fmt.Errorf("--topology: %w", err)
	}
	machine, err := topology.ParseLscpu(string(text))
	if err != nil {
		err = fmt.Errorf("--topology %s: %w", o.topology, err)
	}
	return machine, err
}

func (f cpuPoolFlags) size(cmd *cobra.Command, pool string) (cpuplan.Size, error) {
	hasCores, hasCPUs := cmd.Flags().Changed(pool+"-cores"), cmd.Flags().Changed(pool+"-cpus")
	switch {
	case hasCores && hasCPUs:
		return cpuplan.Size{}, fmt.Errorf("give --%[1]s-cores or --%[1]s-cpus, not both", pool)
	case hasCPUs:
		if cpus, err := cpulist.ParseFor(f.cpus, cpulist.MaxCPU); err != nil {
			return cpuplan.Size{}, fmt.Errorf("--%s-cpus: %w", pool, err)
		} else if cpus.IsEmpty() {
			return cpuplan.Size{}, fmt.Errorf("--%s-cpus names no CPU: give a list such as 2-7", pool)
		}
		return cpuplan.Size{CPUs: f.cpus}, nil
	case !hasCores:
		return cpuplan.Size{}, nil
	}
	if total, err := strconv.Atoi(f.cores); err == nil {
		return cpuplan.Size{Cores: total}, nil
	}
	perNode := map[int]int{}
	for item := range strings.SplitSeq(f.cores, ",") {
		nodeText, countText, _ := strings.Cut(item, ":")
		node, nodeErr := strconv.Atoi(strings.TrimSpace(nodeText))
		count, countErr := strconv.Atoi(strings.TrimSpace(countText))
		if _, twice := perNode[node]; nodeErr != nil || countErr != nil || twice {
			return cpuplan.Size{}, fmt.Errorf("--%[1]s-cores %[2]q is not a number of cores, or one for each NUMA node as in 0:4,1:4; a list of CPUs goes in --%[1]s-cpus", pool, f.cores)
		}
		perNode[node] = count
	}
	return cpuplan.Size{PerNode: perNode}, nil
}

// explainRefusals words the planner's refusals in this command's flags.
func explainRefusals(err error) error {
	var refusals cpuplan.Refusals
	if !errors.As(err, &refusals) {
		return err
	}
	asFlag := strings.NewReplacer(`"`, "", "{", "", "}", "", " ", "")
	var reasons, nearest []string
	for _, r := range refusals {
		reasons = append(reasons, fmt.Sprintf("--%s-%s %s", r.Pool, r.Asked.Unit(), r.Reason))
		nearest = append(nearest, fmt.Sprintf("--%s-%s %s", r.Pool, r.Nearest.Unit(), asFlag.Replace(r.Nearest.String())))
	}
	return fmt.Errorf("%s\nthe nearest request that works: %s", strings.Join(reasons, "\n"), strings.Join(nearest, " "))
}
