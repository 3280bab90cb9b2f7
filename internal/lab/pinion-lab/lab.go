package main

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"pinion/internal/lab"
)

// optionFlags adds the flags that choose a lab. The options are complete by the time that the command runs.
func optionFlags(cmd *cobra.Command) *lab.Options {
	var opts lab.Options
	cmd.Flags().StringSliceVar(&opts.Nodes, "nodes", nil, "nodes, from cp1-cp9, w1-w99, vm1 and vm2 (default cp1,w1,w2, and w3 where there is CRI-O)")
	cmd.Flags().StringSliceVar(&opts.Extras, "extras", nil, "optional parts to build and serve")
	cmd.PreRunE = func(*cobra.Command, []string) (err error) {
		for _, dir := range filepath.SplitList(os.Getenv("PINION_LAB_BUNDLES")) {
			if dir, err = filepath.Abs(dir); err != nil {
				return err
			}
			opts.Bundles = append(opts.Bundles, dir)
		}
		if bundle := os.Getenv("CRIO_BUNDLE"); bundle != "" {
			opts.CRIOBundle, err = filepath.Abs(bundle)
		}
		return err
	}
	return &opts
}

func prepareCommand(l *lab.Lab) *cobra.Command {
	cmd := &cobra.Command{Use: "prepare", Short: "Install what the lab needs and fill its cache, starting nothing", Args: cobra.NoArgs}
	opts := optionFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		_, err := l.Prepare(cmd.Context(), *opts)
		return err
	}
	return cmd
}

func toolsCommand(l *lab.Lab) *cobra.Command {
	return &cobra.Command{
		Use: "tools", Short: "Fill the cache, and print the directory that has ansible-playbook and kubectl", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			supplies, err := l.Prepare(cmd.Context(), lab.Options{})
			if err == nil {
				cmd.Println(supplies.Parts.BinDir)
			}
			return err
		},
	}
}

func upCommand(l *lab.Lab) *cobra.Command {
	cmd := &cobra.Command{Use: "up", Short: "Start a lab of bare nodes, or add nodes to the running one", Args: cobra.NoArgs}
	opts := optionFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := l.Up(cmd.Context(), *opts); err != nil {
			return err
		}
		return printStatus(cmd, l)
	}
	return cmd
}

func downCommand(l *lab.Lab) *cobra.Command {
	return &cobra.Command{
		Use: "down", Short: "Remove the lab, keeping only its cache", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return l.Down(context.WithoutCancel(cmd.Context())) },
	}
}

func statusCommand(l *lab.Lab) *cobra.Command {
	cmd := &cobra.Command{Use: "status", Short: "Show the nodes and any faults; fails if the lab is down", Args: cobra.NoArgs}
	asJSON := cmd.Flags().Bool("json", false, "print JSON, with the paths of the cached parts")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if !*asJSON {
			return printStatus(cmd, l)
		}
		status, err := l.Status(cmd.Context())
		if err != nil {
			return err
		}
		encoder := json.NewEncoder(cmd.OutOrStdout())
		encoder.SetIndent("", "  ")
		return encoder.Encode(status)
	}
	return cmd
}

func printStatus(cmd *cobra.Command, l *lab.Lab) error {
	status, err := l.Status(cmd.Context())
	if err != nil {
		return err
	}
	const row = "%-6s%-13s%s\n"
	cmd.Printf(row, "NODE", "ADDRESS", "POWER")
	for _, node := range status.Nodes {
		power := "off"
		if node.Running {
			power = "on"
		}
		cmd.Printf(row, node.Name, node.Address, power)
	}
	cmd.Printf("\nInventory: %s\nMirror:    http://%s\nRegistry:  %s\n", filepath.Join(l.InventoryDir(), lab.HostsFile), lab.MirrorHost, lab.RegistryHost)
	for _, f := range status.Faults {
		cmd.Printf("Fault:     %s\n", f)
	}
	return nil
}

func nodeCommand(l *lab.Lab, action lab.Action, short string) *cobra.Command {
	cmd := &cobra.Command{Use: string(action) + " NODE...", Short: short, Args: cobra.MinimumNArgs(1)}
	var kernelArgs string
	if action == lab.Reboot {
		cmd.Flags().StringVar(&kernelArgs, "kernel-args", "", "boot vm1 once with these arguments in place of the configured ones")
	}
	cmd.RunE = func(cmd *cobra.Command, nodes []string) error {
		request := lab.NodeRequest{Action: action, Nodes: nodes}
		if cmd.Flags().Changed("kernel-args") {
			request.KernelArgs = &kernelArgs
		}
		return l.Do(cmd.Context(), request)
	}
	return cmd
}
