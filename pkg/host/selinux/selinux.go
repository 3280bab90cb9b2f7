// Package selinux lets a node run with SELinux enforcing. The engines' and kubelet's policy is container-selinux.
package selinux

import (
	_ "embed"
	"regexp"
	"slices"
	"strings"

	"pinion/pkg/base/names"
	"pinion/pkg/base/ordered"
	"pinion/pkg/base/problem"
	"pinion/pkg/host"
)

//go:embed pinion.cil
var policy []byte

const (
	enforceFile, configFile = "/sys/fs/selinux/enforce", "/etc/selinux/config"
	policyFile, markers     = names.ConfigDir + "/pinion.cil", names.StateDir + "/markers"
	modeOwner, policyOwner  = "selinux-mode", "selinux"
	enforcing, variable     = "enforcing", "preinstall_selinux_state"
)

// module is no unit. Its record says with which text the policy was last loaded.
var module = host.Service{Unit: "selinux-policy", Inputs: []string{policyFile}}

var modeLine = regexp.MustCompile(`(?m)^[ \t]*SELINUX=.*$`)

// Enabled reports whether the kernel has a policy, enforced or not.
func Enabled(h *host.Host) bool { return h.Exists(enforceFile) }

// Check refuses a mode that the host cannot have. hasPolicy says that its system has container-selinux.
func Check(h *host.Host, state string, hasPolicy bool) (problems problem.List) {
	switch enforced := state == enforcing || state == "" && h.Text(enforceFile) == "1"; {
	case !enforced, !h.Exists(configFile):
	case !Enabled(h):
		problems.Add(variable, "set SELINUX=permissive in "+configFile+", run fixfiles -F onboot, and reboot", "is enforcing, but the host booted without SELinux, so its files have no labels")
	case !hasPolicy:
		problems.Add(variable, "set it to permissive", "SELinux would enforce a policy that knows no containers: only the RHEL family has container-selinux")
	}
	return problems
}

// SetMode takes the host's own mode back where state is empty. A disabled one is permissive until the next boot.
func SetMode(h *host.Host, state string) error {
	if h = h.As(modeOwner); state == "" {
		_, err := h.Undo()
		return err
	}
	config, err := h.ReadOptional(configFile)
	if err != nil || !Enabled(h) {
		return err
	}
	if wanted := modeLine.ReplaceAllLiteral(config, []byte("SELINUX="+state)); !slices.Equal(wanted, config) {
		if _, err := h.WriteFile(configFile, wanted, 0o644); err != nil {
			return err
		}
	}
	return h.SetKernelValue(enforceFile, map[bool]string{true: "1", false: "0"}[state == enforcing])
}

// Label loads Pinion's policy, and gives each file that Pinion has written the label that goes with its path. A new file
// has its directory's, with which an engine would start in the wrong domain.
func Label(h *host.Host) error {
	if !Enabled(h) || h.Which("restorecon") == "" {
		return nil
	}
	if _, err := h.As(policyOwner).WriteFile(policyFile, policy, 0o644); err != nil {
		return err
	}
	if stale, err := h.Stale(module); err != nil {
		return err
	} else if stale {
		if err := h.Run("semodule", "--install", policyFile); err != nil {
			return err
		}
		if err := h.MarkFresh(module); err != nil {
			return err
		}
	}
	paths := append(h.List(markers, "*"), markers, "/etc/kubernetes", "/etc/kubernetes/manifests", "/var/lib/kubelet")
	for _, owner := range h.Owners() {
		owned, err := h.As(owner).Owned()
		if paths = append(paths, owned...); err != nil {
			return err
		}
	}
	restore := host.Command{Argv: []string{"restorecon", "-i", "-f", "-", "-n", "-v"}, Stdin: []byte(strings.Join(ordered.Unique(paths), "\n") + "\n")}
	if wrong, err := h.QueryCommand(restore); err != nil || !strings.Contains(wrong, "Would relabel") {
		return err
	}
	restore.Argv = restore.Argv[:4]
	return h.RunCommand(restore)
}

// Remove comes before the packages go.
func Remove(h *host.Host) error {
	if !h.HasRun(module.Unit) {
		return nil
	}
	if err := h.Run("semodule", "--remove", "pinion"); err != nil {
		h.Log.Warn("the SELinux module pinion may stay: %v", err)
	}
	return h.DropState("services/" + module.Unit)
}
