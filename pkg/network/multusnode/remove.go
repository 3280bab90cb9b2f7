package multusnode

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"time"

	"pinion/pkg/base/cniconf"
	"pinion/pkg/base/names"
	"pinion/pkg/base/wait"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/engine"
)

// letEngineReload waits until an engine that polls the directory has seen it as it is now.
func letEngineReload(h *host.Host, engineName string) error {
	poll := engine.Named(engineName).Traits().CNIPoll
	if poll == 0 || h.Log.Check || !h.Live() || !joined(h) {
		return nil
	}
	select {
	case <-h.Ctx.Done():
		return h.Ctx.Err()
	case <-time.After(poll + poll/10):
		return nil
	}
}

// WithdrawLiveConfig takes Pinion's Multus out of the path of new pods, while its pod still serves those that are starting.
// giveBack puts back the config of the Multus that was being replaced.
func WithdrawLiveConfig(h *host.Host, s settings.Host, e engine.Info, giveBack bool) (Report, error) {
	report, err := AbandonLiveConfig(h, s, e, giveBack)
	if !report.Unsettled || err != nil {
		return report, err
	}
	before := len(h.Log.Entries())
	if err := removeLive(h, confDirOf(e)); err != nil || len(h.Log.Entries()) == before {
		return report, err
	}
	return report, letEngineReload(h, e.Name)
}

// AbandonLiveConfig stops keeping the live config, and leaves it for another Multus to overwrite.
func AbandonLiveConfig(h *host.Host, s settings.Host, e engine.Info, giveBack bool) (Report, error) {
	report, st, err := leaving(h, s, e)
	if err != nil {
		return report, err
	}
	if err := stopWatcher(h); err != nil || !giveBack || st.Replaced == nil {
		return report, err
	}
	dir, err := readDirectory(h, confDirOf(e))
	if _, present := otherMultus(dir); present || err != nil {
		return report, err
	}
	return report, put(h, confDirOf(e), st.Replaced.file())
}

// leaving reports the host as unsettled while it has anything of Pinion's Multus to remove.
func leaving(h *host.Host, s settings.Host, e engine.Info) (report Report, st state, err error) {
	report = Describe(h, s, e)
	report.Leaving = true
	known, err := h.LoadState(stateName, &st)
	// A restore can bring the pod back to a host that has no Multus any more.
	report.Unsettled = known || h.Exists(readyMarker(Thin)) || h.Exists(readyMarker(Thick))
	return report, st, err
}

// AwaitOtherMultus waits for another Multus's config, and then removes what is left of Pinion's.
func AwaitOtherMultus(h *host.Host, s settings.Host, e engine.Info) (Report, error) {
	report, _, err := leaving(h, s, e)
	if !report.Unsettled || h.Log.Check || err != nil {
		return report, err
	}
	confDir := confDirOf(e)
	err = wait.For(h.Ctx, "the restored Multus to write its config in "+confDir, s.MultusTimeout.Duration, func(context.Context) error {
		dir, err := readDirectory(h, confDir)
		if err != nil {
			return wait.Fatal(err)
		}
		theirs := slices.DeleteFunc(slices.Clone(dir), func(f cniconf.File) bool { return isOurs(f) || f.IsStandby() })
		if _, found := otherMultus(theirs); found {
			return nil
		}
		return fmt.Errorf("it holds %v", dir.Names())
	})
	if err != nil {
		return report, err
	}
	if err := removeLive(h, confDir); err != nil {
		return report, err
	}
	return report, letEngineReload(h, e.Name)
}

func stopWatcher(h *host.Host) error {
	if h.Exists(path.Join(names.UnitDir, pathUnit)) && !h.Log.Check {
		// This comes before the lock, since it waits for a run that may want the lock.
		if err := h.DisableService(pathUnit); err != nil {
			return err
		}
	}
	unlock, err := lock(h)
	if err != nil {
		return err
	}
	defer unlock()
	// With the config gone, a run that the path unit has already queued does nothing.
	_, err = h.As(watcherOwner).Undo()
	return err
}

func removeLive(h *host.Host, confDir string) error {
	dir, err := readDirectory(h, confDir)
	for _, f := range dir {
		if f.IsStandby() || f.IsLive() && isOurs(f) {
			_, deleteErr := h.Delete(path.Join(confDir, f.Name))
			err = errors.Join(err, deleteErr)
		}
	}
	return err
}

// Purge removes what the Multus pod left, once it is gone. shared keeps the binaries for another Multus.
func Purge(h *host.Host, report Report, shared bool) error {
	doomed := []string{PodDir(Thick), SocketDir}
	if engine.Named(report.Engine).Traits().CachesCNIConfig {
		if err := keepTeardown(h, report.Paths, shared); err != nil {
			return err
		}
	} else {
		doomed = append(doomed, Dir)
		if !shared {
			doomed = append(doomed, podsFiles(report.Paths)...)
			if err := removeWhereabouts(h, report.Paths); err != nil {
				return err
			}
		}
	}
	if err := deleteAll(h, doomed); err != nil {
		return err
	}
	if err := removeCanaryBridge(h); err != nil {
		return err
	}
	return h.DropState(stateName)
}

// keepTeardown leaves the binary and a kubeconfig with no token. The engine tears a pod down with the config that it
// was made with, and Multus fails if the kubeconfig is missing, though it needs no answer from the API server.
func keepTeardown(h *host.Host, paths Paths, shared bool) error {
	if _, err := h.Delete(PodDir(Thin)); err != nil {
		return err
	}
	if _, err := h.As(lastingOwner).WriteSecret(Kubeconfig, teardownKubeconfig); err != nil || shared {
		return err
	}
	return retireShim(h, paths)
}

// Remove takes everything of Multus off a host that is being reset. It does nothing where Pinion ran no Multus.
func (Feature) Remove(h *host.Host) error {
	c, _ := loadConfig(h) // A damaged config must not stop a reset.
	if c == nil {
		var e engine.Info
		if ranWhereabouts(h) {
			e = engine.Detect(h) // Beside another's Multus, only the engine says where the plugins are.
		}
		c = &config{ConfDir: confDirOf(e), Paths: pathsOf(h, settings.Host{}, e)}
	}
	ranMultus := h.Exists(Dir)
	if err := errors.Join(stopWatcher(h), removeLive(h, c.ConfDir), removeWhereabouts(h, c.Paths)); err != nil {
		return err
	}
	if ranMultus {
		dir, err := readDirectory(h, c.ConfDir)
		doomed := []string{SocketDir, Dir}
		// The binaries and the cache have the same names under the Multus that goes on running here.
		if _, shared := otherMultus(dir); !shared || !adopted(h) {
			doomed = slices.Concat(podsFiles(c.Paths), []string{RunDir}, doomed)
		}
		if err := errors.Join(err, removeCanaryBridge(h), deleteAll(h, doomed)); err != nil {
			return err
		}
	}
	if _, err := h.As(lastingOwner).Undo(); err != nil {
		return err
	}
	return h.DropState(stateName)
}

// podsFiles lists what the Multus pod puts outside its own directory.
func podsFiles(paths Paths) []string {
	files := []string{CacheDir}
	for _, name := range []string{cniconf.ThinPlugin, cniconf.ThickPlugin, "passthru"} {
		files = append(files, path.Join(paths.BinDirs[0], name))
	}
	return files
}

func deleteAll(h *host.Host, files []string) error {
	for _, file := range files {
		if _, err := h.Delete(file); err != nil {
			return err
		}
	}
	return nil
}

func removeCanaryBridge(h *host.Host) error {
	if !hasLink(h, CanaryBridge) || h.Which("ip") == "" {
		return nil
	}
	return h.Run("ip", "link", "delete", CanaryBridge)
}
