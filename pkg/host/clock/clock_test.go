package clock

import (
	"context"
	"maps"
	"strings"
	"testing"

	"pinion/pkg/config/settings"
	"pinion/pkg/config/settings/settingstest"
	"pinion/pkg/host"
	"pinion/pkg/host/hosttest"
)

var managed = map[string]any{"ntp_enabled": true, "ntp_manage_config": true, "ntp_servers": []string{"a.example iburst"}, "ntp_tinker_panic": true, "ntp_timezone": "Etc/UTC"}

func TestTheHostsOwnDaemonGetsTheServersAndLaterItsConfigBack(t *testing.T) {
	for config, c := range map[string]struct{ program, want string }{
		"/etc/chrony/chrony.conf":                   {"/usr/sbin/chronyd", "server a.example iburst\ndriftfile /var/lib/chrony/drift\nmakestep 1 -1"},
		"/etc/ntpsec/ntp.conf":                      {"/usr/sbin/ntpd", "tinker panic 0\nserver a.example iburst"},
		"/etc/systemd/timesyncd.conf.d/pinion.conf": {"/lib/systemd/systemd-timesyncd", "NTP=\nNTP=a.example"},
	} {
		files := map[string]string{c.program: "", zoneLink: "the host's zone", zones + "Etc/UTC": "UTC"}
		if !strings.Contains(config, "pinion") {
			files[config] = "the host's own"
		}
		h := hosttest.New(t, files)
		h.Exec = func(context.Context, host.Command) (string, error) {
			return "LoadState=loaded\nActiveState=active\nUnitFileState=enabled", nil
		}
		s := settingstest.Host(t, managed).Clock
		if err := Apply(h, s); err != nil || !strings.Contains(h.Text(config), c.want) || h.Text(zoneLink) != "UTC" {
			t.Errorf("%v: the zone is %q, and %s has:\n%s", err, h.Text(zoneLink), config, h.Text(config))
		}
		if again := hosttest.Again(h, false); Apply(again, s) != nil || again.Log.Changed() {
			t.Errorf("%s: a second run changes it", config)
		}
		if err := Apply(h, settings.Clock{}); err != nil || !maps.Equal(hosttest.Files(t, h), files) {
			t.Errorf("%v: turned off, it leaves %v", err, hosttest.Files(t, h))
		}
	}
}

func TestNTPIsRefusedBesidePTP(t *testing.T) {
	for file, want := range map[string]string{
		"/proc/7/comm": "phc2sys keeps", "/etc/systemd/system/multi-user.target.wants/ptp4l@eth0.service": "ptp4l keeps",
		"/lib/systemd/system/ptp4l@.service": "0 problems",
	} {
		h := hosttest.New(t, map[string]string{file: "phc2sys\n", zones + "Etc/UTC": ""})
		if got := Check(h, settingstest.Host(t, managed).Clock).Error(); !strings.Contains(got, want) || Check(h, settings.Clock{}) != nil {
			t.Errorf("with %s: %s", file, got)
		}
	}
}
