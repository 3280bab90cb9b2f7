package selinux

import (
	"context"
	"strings"
	"testing"

	"pinion/pkg/config/settings/settingstest"
	"pinion/pkg/host"
	"pinion/pkg/host/hosttest"
)

const config = "# SELINUX= can take one of three values\nSELINUX=enforcing\nSELINUXTYPE=targeted"

func TestTheModeIsTheHostsOwnUnlessTheInventorySetsIt(t *testing.T) {
	h := hosttest.New(t, map[string]string{enforceFile: "1", configFile: config + "\n"})
	for _, c := range []struct {
		state       any
		now, atBoot string
	}{{nil, "1", "enforcing"}, {"permissive", "0", "permissive"}, {"disabled", "0", "disabled"}, {nil, "1", "enforcing"}} {
		s := settingstest.Host(t, map[string]any{"preinstall_selinux_state": c.state})
		if err := SetMode(h, s.SELinuxState); err != nil || Check(h, s.SELinuxState, true) != nil || h.Text(enforceFile) != c.now || h.Text(configFile) != strings.Replace(config, "enforcing", c.atBoot, 1) {
			t.Errorf("%v: got %s, %v, and:\n%s", c.state, h.Text(enforceFile), err, h.Text(configFile))
		}
	}
	if problems := Check(hosttest.New(t, map[string]string{configFile: "SELINUX=disabled"}), enforcing, true); len(problems) != 1 {
		t.Errorf("a host with no labels: %v", problems)
	}
}

func TestWhatPinionWroteIsLabelledOnce(t *testing.T) {
	h := hosttest.New(t, map[string]string{enforceFile: "1", "/usr/sbin/restorecon": "", markers + "/exclusive-2": ""})
	if _, err := h.As("pinning").WriteFile("/usr/local/bin/pinion-runtime", nil, 0o755); err != nil {
		t.Fatal(err)
	}
	var ran []string
	labelled := ""
	h.Exec = func(_ context.Context, c host.Command) (string, error) {
		if c.Argv[len(c.Argv)-1] == "-v" {
			return map[bool]string{true: "Would relabel"}[labelled == ""], nil
		}
		ran, labelled = append(ran, strings.Join(c.Argv[:2], " ")), labelled+string(c.Stdin)
		return "", nil
	}
	for _, step := range []func(*host.Host) error{Label, Label, Remove, Remove} {
		if err := step(h); err != nil {
			t.Fatal(err)
		}
	}
	if got := strings.Join(ran, ", "); got != "semodule --install, restorecon -i, semodule --remove" || !strings.Contains(labelled, "/pinion-runtime\n") || !strings.Contains(labelled, "/exclusive-2\n") {
		t.Errorf("it ran %s, on:\n%s", got, labelled)
	}
}
