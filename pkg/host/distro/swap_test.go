package distro_test

import (
	"os"
	"path/filepath"
	"testing"

	"pinion/pkg/base/change"
	"pinion/pkg/host"
	"pinion/pkg/host/distro"
)

func TestSwapStaysOffAcrossARebootOnlyWhileKubeletNeedsThat(t *testing.T) {
	root := t.TempDir()
	for i, step := range []struct {
		off, changed bool
		link         string
	}{{true, true, "/dev/null"}, {true, false, "/dev/null"}, {false, true, ""}, {false, false, ""}} {
		h := host.New(t.Context(), root, &change.Log{})
		err := distro.KeepSwapOff(h, step.off)
		link, _ := os.Readlink(filepath.Join(root, "/etc/systemd/system/swap.target"))
		if err != nil || link != step.link || h.Log.Changed() != step.changed {
			t.Errorf("step %d: got %v, a link to %q and the changes %v", i, err, link, h.Log.Entries())
		}
	}
}
