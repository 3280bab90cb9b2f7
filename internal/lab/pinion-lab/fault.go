package main

import (
	"time"

	"github.com/spf13/cobra"

	"pinion/internal/lab"
	"pinion/internal/lab/fault"
)

func faultCommand(l *lab.Lab) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "fault mirror|registry 404|503|stall|cut|off|none",
		Short:   "Make the mirror or the registry misbehave",
		Example: "  pinion-lab fault mirror cut --match kubelet --count 1\n  pinion-lab fault mirror none",
		Args:    cobra.ExactArgs(2),
	}
	var f fault.Fault
	cmd.Flags().StringVar(&f.Match, "match", "", "only for paths that contain this text")
	cmd.Flags().IntVar(&f.Count, "count", 0, "only for this many requests")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		f.Target, f.Mode = fault.Target(args[0]), fault.Mode(args[1])
		return l.SetFault(cmd.Context(), f)
	}
	return cmd
}

func requestsCommand(l *lab.Lab) *cobra.Command {
	return &cobra.Command{
		Use: "requests", Short: "List the requests that the mirror and the registry have had", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if _, err := l.Status(cmd.Context()); err != nil {
				return err
			}
			requests, err := fault.ReadLog(l.RequestLog())
			for _, r := range requests {
				cmd.Printf("%s %-11s %-8s %-4s %s", r.Time.Format(time.TimeOnly), r.Client, r.Target, r.Method, r.Path)
				if r.Fault != fault.None {
					cmd.Printf(" (fault: %s)", r.Fault)
				}
				cmd.Println()
			}
			return err
		},
	}
}
