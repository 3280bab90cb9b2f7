// Package clock keeps a host's time by NTP. It uses the daemon that the host has: a package of another would remove that one.
package clock

import (
	"cmp"
	"embed"
	"path"
	"slices"

	"pinion/pkg/base/names"
	"pinion/pkg/base/problem"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/host/rendered"
)

//go:embed templates
var templates embed.FS

const owner, zones, zoneLink = "clock", "/usr/share/zoneinfo/", "/etc/localtime"

// daemon is installed where the host has both its program and, unless that is a drop-in, its config.
type daemon struct{ unit, program, config, template string }

var daemons = []daemon{
	{"chrony.service", "/usr/sbin/chronyd", "/etc/chrony/chrony.conf", "chrony.conf"},
	{"chronyd.service", "/usr/sbin/chronyd", "/etc/chrony.conf", "chrony.conf"},
	{"ntpsec.service", "/usr/sbin/ntpd", "/etc/ntpsec/ntp.conf", "ntp.conf"},
	{"ntp.service", "/usr/sbin/ntpd", "/etc/ntp.conf", "ntp.conf"},
	{"ntpd.service", "/usr/sbin/ntpd", "/etc/ntp.conf", "ntp.conf"},
	{"systemd-timesyncd.service", "/lib/systemd/systemd-timesyncd", "/etc/systemd/timesyncd.conf.d/pinion.conf", "timesyncd.conf"},
}

// own returns the host's daemon: the one that runs, or else the first.
func own(h *host.Host) (first daemon) {
	for _, d := range daemons {
		if !h.Exists(d.program) || !h.Exists(d.config) && path.Base(d.config) != "pinion.conf" {
			continue
		}
		if state := h.Unit(d.unit); state.Active {
			return d
		} else if state.Loaded {
			first = cmp.Or(first, d)
		}
	}
	return first
}

// ptp names what keeps the clock by PTP, now or from the next boot, or is "". It may run in a pod.
func ptp(h *host.Host) string {
	for _, program := range []string{"ptp4l", "phc2sys", "timemaster"} {
		runs := slices.ContainsFunc(h.List("/proc", "[0-9]*"), func(process string) bool { return h.Text(process+"/comm") == program })
		if runs || slices.ContainsFunc(h.List(names.UnitDir, "*.wants"), func(dir string) bool { return h.List(dir, program+"*.service") != nil }) {
			return program
		}
	}
	return ""
}

// Check refuses a second keeper of the clock, and a time zone that the host lacks.
func Check(h *host.Host, s settings.Clock) (problems problem.List) {
	if !s.NTPEnabled {
		return nil
	}
	if program := ptp(h); program != "" {
		problems.Add("ntp_enabled", "set it to false for this host", "%s keeps this host's clock, and an NTP daemon would pull against it", program)
	}
	if !h.Exists(zones+s.NTPTimezone) && s.NTPTimezone != "" {
		problems.Add("ntp_timezone", "install tzdata, or name one that `timedatectl list-timezones` shows", "the host has no time zone %s", s.NTPTimezone)
	}
	return problems
}

// Apply comes after the packages. Turned off, it gives the host its own config and zone back, and leaves the daemon running.
func Apply(h *host.Host, s settings.Clock) (err error) {
	if h = h.As(owner); s.NTPTimezone != "" {
		_, err = h.Symlink(zoneLink, zones+s.NTPTimezone)
	} else {
		_, err = h.Restore(zoneLink)
	}
	if err == nil && !s.NTPManagesConfig {
		err = restoreConfig(h)
	}
	if err != nil || !s.NTPEnabled {
		return err
	}
	d := own(h)
	service := host.Service{Unit: d.unit}
	switch {
	case d.unit == "" && h.Log.Check:
		return nil
	case d.unit == "":
		return problem.List{{Variable: "ntp_enabled", Message: "systemd has no unit for the host's NTP daemon, or has it masked", Fix: "install chrony, or unmask the unit"}}
	case s.NTPManagesConfig:
		service.Inputs, err = []string{d.config}, rendered.Write(h, templates, map[string]string{d.config: d.template}, s)
	}
	if err != nil {
		return err
	}
	if err := h.EnsureService(service); err != nil || h.Log.Check || h.Unit(d.unit).Active {
		return err
	}
	return problem.List{{Variable: "ntp_enabled", Message: "systemd does not run " + d.unit + " here, as in a container",
		Fix: "see `systemctl status " + d.unit + "`, or set this to false for the host"}}
}

func restoreConfig(h *host.Host) error {
	owned, err := h.Owned()
	if err != nil || !slices.ContainsFunc(owned, func(file string) bool { return file != zoneLink }) {
		return err
	}
	running := own(h)
	for _, d := range daemons {
		if _, err := h.Restore(d.config); err != nil {
			return err
		}
	}
	if running.unit == "" {
		return nil
	}
	if err := h.Run("systemctl", "try-restart", running.unit); err != nil {
		return err
	}
	return h.DropState("services/" + running.unit)
}
