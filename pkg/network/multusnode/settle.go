package multusnode

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"pinion/pkg/base/cniconf"
	"pinion/pkg/base/wait"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/network/defaultnet"
)

// Await waits until the live config is that of the report's mode, and fills in the report's Network.
// That stays nil, with a warning, where the operator has yet to install a default network.
func Await(h *host.Host, s settings.Host, report *Report) error {
	file := cmp.Or(s.MultusDefaultNetworkFile, defaultnet.Named(s.KubeNetworkPlugin).ConfigFile, "a .conf or .conflist file")
	what := fmt.Sprintf("the default network to write %s, and for %s Multus to be put in front of it", file, report.Mode)
	err := wait.For(h.Ctx, what, s.MultusTimeout.Duration, func(context.Context) error {
		outcome, err := Sync(h)
		if err != nil {
			return wait.Fatal(err)
		}
		report.note(h, s, outcome)
		switch {
		case errors.Is(outcome.Waiting, cniconf.ErrNoDefault) && !report.NetworkDue:
			h.Log.Warn("%v. Multus steps in once one does; run verify.yml then.", outcome.Waiting)
			return nil
		case outcome.Waiting != nil:
			return outcome.Waiting
		case outcome.Mode != report.Mode:
			return fmt.Errorf("the node's last Multus pod was %s", outcome.Mode)
		}
		return nil
	})
	if err != nil || report.Network == nil {
		return err
	}
	if !hasPlugin(h, report.Paths, "bridge") {
		return fmt.Errorf("none of %v holds the bridge plugin, which the canary needs: install the CNI reference plugins", report.Paths.BinDirs)
	}
	awaitSubnet(h, report.Network.File)
	st, err := loadState(h)
	if err == nil && st.Handover {
		// The old pod is about to go, and the engine must not be using its config by then.
		err = letEngineReload(h, report.Engine)
	}
	return err
}

// awaitSubnet spares the canary a failed attempt: a network's config can come before the subnet that its plugin reads.
// If that does not come, the canary says why.
func awaitSubnet(h *host.Host, configFile string) {
	for _, network := range defaultnet.All {
		if h.Live() && network.ConfigFile == configFile && network.SubnetFile != "" {
			_ = wait.For(h.Ctx, network.Name+"'s subnet", 10*time.Second, func(context.Context) error {
				_, err := os.Stat(network.SubnetFile)
				return err
			})
		}
	}
}

// EndHandover removes the standby config, once the old Multus pod is gone.
func EndHandover(h *host.Host) error {
	unlock, err := lock(h)
	if err != nil {
		return err
	}
	defer unlock()
	c, err := loadConfig(h)
	if c == nil {
		return err
	}
	st, err := loadState(h)
	if err != nil || !st.Handover {
		return err
	}
	if st.Mode == Thin && st.Replaced != nil && st.Replaced.file().Config.Multus().Text("type") == cniconf.ThickPlugin {
		if err := retireShim(h, c.Paths); err != nil {
			return err
		}
	}
	st.Handover, st.Replaced = false, nil
	if err := h.SaveState(stateName, st); err != nil {
		return err
	}
	_, err = syncLocked(h, "")
	return err
}
