package multusnode

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"

	"github.com/google/renameio/v2"

	"github.com/gofrs/flock"

	"pinion/pkg/base/cniconf"
	"pinion/pkg/host"
)

// ErrNoPod means that no Multus pod of Pinion's has been ready on this node yet.
var ErrNoPod = errors.New("no Multus pod has become ready on this node")

// Outcome is the live config that Sync left.
type Outcome struct {
	Mode    string
	Network Network
	// Waiting says why the live config could not be brought up to date. An existing one stays as it is.
	Waiting error
}

// Sync brings the live config in step with the default network's config and with the node's Multus pod.
func Sync(h *host.Host) (Outcome, error) {
	unlock, err := lock(h)
	if err != nil {
		return Outcome{}, err
	}
	defer unlock()
	return syncLocked(h, "")
}

// lock keeps the path unit's runs and a playbook's apart.
func lock(h *host.Host) (unlock func(), err error) {
	dir := flock.New(h.Path(Dir), flock.SetFlag(os.O_RDONLY))
	if err := dir.Lock(); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("locking %s: %w", Dir, err)
	}
	return func() { _ = dir.Close() }, nil
}

// syncLocked takes assumed, if it is set, for the mode of a pod that check mode has not started.
func syncLocked(h *host.Host, assumed string) (Outcome, error) {
	c, err := loadConfig(h)
	if c == nil {
		return Outcome{Waiting: errors.New("the live config is not Pinion's to keep")}, err
	}
	st, err := loadState(h)
	if err != nil {
		return Outcome{}, err
	}
	dir, err := readDirectory(h, c.ConfDir)
	if err != nil {
		return Outcome{}, err
	}
	if other, ok := otherMultus(dir); ok {
		st.Replaced = &savedFile{Name: other.Name, Text: string(other.Data)}
	}
	if assumed != "" {
		st.Mode = assumed
	} else if err := followPod(h, *c, &st); err != nil {
		return Outcome{}, err
	}
	if err := h.SaveState(stateName, st); err != nil {
		return Outcome{}, err
	}

	if st.Mode == "" {
		if st.Handover && st.Replaced != nil {
			err = put(h, c.ConfDir, cniconf.Standby(st.Replaced.file()))
		}
		return Outcome{Waiting: ErrNoPod}, err
	}
	network, err := c.defaultNetwork(dir, st)
	if err != nil {
		outcome := Outcome{Mode: st.Mode, Waiting: fmt.Errorf("%s holds %v: %w", c.ConfDir, dir.Names(), err)}
		if !errors.Is(err, cniconf.ErrNoDefault) {
			return outcome, nil
		}
		return outcome, holdPods(h, *c, dir, st)
	}
	live, err := cniconf.Live{Plugin: pluginOf(st.Mode), Options: c.Options, Default: network.Config}.Render()
	if err != nil {
		return Outcome{}, fmt.Errorf("%s: %w", path.Join(c.ConfDir, network.Name), err)
	}
	outcome := Outcome{Mode: st.Mode, Network: Network{File: network.Name, CNIVersion: live.Config.Version()}}
	if ahead := dir.AheadOfLive(); len(ahead) > 0 {
		outcome.Waiting = fmt.Errorf("the engine loads %s, which sorts before %s: rename it", path.Join(c.ConfDir, ahead[0].Name), live.Name)
	}
	return outcome, publish(h, c.ConfDir, dir, live, st.Handover)
}

// publish writes before it removes, so that the engine finds a Multus config at every moment.
func publish(h *host.Host, confDir string, dir cniconf.Directory, live cniconf.File, standby bool) error {
	wanted := map[string]bool{live.Name: true}
	if err := put(h, confDir, live); err != nil {
		return err
	}
	if standby {
		cover := cniconf.Standby(live)
		wanted[cover.Name] = true
		if err := put(h, confDir, cover); err != nil {
			return err
		}
	}
	for _, f := range dir {
		if (f.IsLive() || f.IsStandby()) && !wanted[f.Name] {
			if _, err := h.Delete(path.Join(confDir, f.Name)); err != nil {
				return err
			}
		}
	}
	return nil
}

// put stays out of the ledger, whose Undo would bring back a config that has no token behind it.
func put(h *host.Host, confDir string, f cniconf.File) error {
	file := path.Join(confDir, f.Name)
	changed, err := h.EditFile(file, f.Data)
	if !changed || err != nil || h.Log.Check {
		return err
	}
	if err := os.Chmod(h.Path(file), 0o600); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// followPod takes the mode of the newest marker. With none, as while the pod restarts, the mode stays.
func followPod(h *host.Host, c config, st *state) error {
	thin, thinErr := os.Stat(h.Path(readyMarker(Thin)))
	thick, thickErr := os.Stat(h.Path(readyMarker(Thick)))
	mode, other := Thin, Thick
	switch {
	case thinErr != nil && thickErr != nil:
		return nil
	case thinErr != nil, thickErr == nil && thick.ModTime().After(thin.ModTime()):
		mode, other = Thick, Thin
	}
	// A pod that was killed leaves its marker, which must not win while the present pod restarts.
	if _, err := h.Delete(readyMarker(other)); err != nil {
		return err
	}
	if st.Mode == Thick && mode == Thin {
		if err := retireShim(h, c.Paths); err != nil {
			return err
		}
	}
	st.Mode = mode
	return nil
}

// retireShim puts the thin binary in the shim's place. An engine may tear a pod down with the config that it was made with,
// and a shim with no daemon reports success without releasing the pod's addresses.
func retireShim(h *host.Host, paths Paths) error {
	thin, shim := path.Join(paths.BinDirs[0], cniconf.ThinPlugin), path.Join(paths.BinDirs[0], cniconf.ThickPlugin)
	if !h.Exists(thin) || !h.Exists(shim) {
		return nil
	}
	binary, err := h.ReadFile(thin)
	if err != nil {
		return err
	}
	if present, err := h.ReadFile(shim); err != nil || bytes.Equal(present, binary) {
		return err
	}
	return h.Log.Do("replace "+shim+" with "+thin, func() error {
		return renameio.WriteFile(h.Path(shim), binary, 0o755, renameio.WithTempDir(h.Path(paths.BinDirs[0])))
	})
}
