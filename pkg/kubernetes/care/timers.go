// Package care is what a control plane or a host of etcd does by itself between runs. systemd's timers start modules of pinion-node for that.
package care

import (
	"cmp"
	"embed"
	"fmt"

	"pinion/pkg/base/names"
	"pinion/pkg/base/problem"
	"pinion/pkg/base/render"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
)

//go:embed templates
var templates embed.FS

const (
	programName = "pinion-node"
	program     = names.BinDir + "/" + programName
	renewalJob  = "pinion-renew-certificates"
)

type job struct {
	Name, Description, Module, Arguments, Calendar, Program string
	wanted                                                  bool
}

func jobs(s settings.Host, hasMember bool) []job {
	const due = `{"state": "due"}`
	return []job{
		{Name: "pinion-snapshot-etcd", Description: "Save a snapshot of etcd", Module: "etcd_snapshot", Arguments: fmt.Sprintf(`{"keep": %d}`, *cmp.Or(s.BackupKeep, new(7))),
			Calendar: s.BackupSchedule, wanted: hasMember && s.BackupSchedule != ""},
		{Name: renewalJob, Description: "Renew the control plane's certificates when they are due", Module: "certificates", Arguments: due,
			Calendar: cmp.Or(s.RenewalCalendar, "Mon *-*-* 03:00:00"), wanted: (s.ControlPlane || hasMember) && s.RenewCertificates},
		{Name: "pinion-approve-kubelets", Description: "Approve the serving certificates of the inventory's kubelets", Module: "kubelet_serving", Arguments: due,
			Calendar: "minutely", wanted: s.ControlPlane && s.ServingCertificates},
	}
}

// Renews reports whether the host has the timer that renews its certificates.
func Renews(h *host.Host) bool { return h.Exists(names.UnitDir + "/" + renewalJob + ".timer") }

// Check has systemd read the operator's calendars.
func Check(h *host.Host, s settings.Host) (problems problem.List) {
	for _, given := range [][2]string{{"auto_renew_certificates_systemd_calendar", s.RenewalCalendar}, {"backup_schedule", s.BackupSchedule}} {
		if given[1] == "" {
			continue
		} else if _, err := h.Query("systemd-analyze", "calendar", "--", given[1]); err != nil {
			problems.Add(given[0], "write it as systemd's OnCalendar, like daily or Mon *-*-* 03:00:00, and not as for cron", "systemd cannot read %q", given[1])
		}
	}
	return problems
}

// Apply gives the host the timers that its settings ask for, and takes the others away. binary finds one of Pinion's programs.
func Apply(h *host.Host, s settings.Host, hasMember bool, binary func(name string) (string, error)) (err error) {
	installed := false
	for _, j := range jobs(s, hasMember) {
		if j.wanted && !installed {
			if installed, err = true, install(h, binary); err != nil {
				return err
			}
		}
		if err := j.apply(h.As(j.Name)); err != nil {
			return err
		}
	}
	if !installed {
		_, err = h.As("care").Undo()
	}
	return err
}

func install(h *host.Host, binary func(name string) (string, error)) error {
	source, err := binary(programName)
	if err == nil {
		_, err = h.As("care").Install(program, source)
	}
	return err
}

func (j job) apply(h *host.Host) error {
	if j.Program = program; !j.wanted {
		_, err := h.Undo()
		return err
	}
	for _, kind := range []string{".service", ".timer"} {
		text, err := render.Template(templates, "job"+kind, j)
		if err == nil {
			_, err = h.WriteFile(names.UnitDir+"/"+j.Name+kind, text, 0o644)
		}
		if err != nil {
			return err
		}
	}
	return h.EnsureService(host.Service{Unit: j.Name + ".timer", Inputs: []string{names.UnitDir + "/" + j.Name + ".timer"}})
}
