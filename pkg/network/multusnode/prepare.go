package multusnode

import (
	"crypto/sha256"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"

	"pinion/pkg/base/cniconf"
	"pinion/pkg/base/names"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/host/rendered"
	"pinion/pkg/kubernetes/engine"
	"pinion/pkg/kubernetes/feature"
)

//go:embed templates
var templates embed.FS

//go:embed templates/stand-in.sh
var standInScript []byte

//go:embed templates/teardown.kubeconfig
var teardownKubeconfig []byte

var unitFiles = []string{path.Join(names.UnitDir, pathUnit), path.Join(names.UnitDir, syncUnit), path.Join(names.UnitDir, recheckUnit)}

// Apply readies a host that has not joined, so that its very first pod goes through Multus.
func (Feature) Apply(p feature.Pass) (result feature.Result, err error) {
	switch s := *p.Settings; {
	case joined(p.Host):
	case !s.KubeNetworkPluginMultus:
		err = moveStrays(p.Host, confDirOf(p.Engine), &state{})
	default:
		// The cluster has not been asked yet, so this takes what lets the fewest pods through, until after the join.
		isolated := s.MultusNamespaceIsolation == nil || *s.MultusNamespaceIsolation
		_, err = KeepLiveConfig(p.Host, s, p.Engine, Survey{Built: true, Isolated: isolated})
	}
	return result, err
}

// Prepare readies a node for Pinion's Multus pod, or for its removal. clusterProgram gives the path of pinion-cluster.
func Prepare(h *host.Host, s settings.Host, e engine.Info, survey Survey, clusterProgram func() (string, error)) (Report, error) {
	if err := InstallClusterProgram(h, s, clusterProgram); err != nil {
		return Report{}, err
	}
	if s.KubeNetworkPluginMultus && survey.Foreign == "" {
		return KeepLiveConfig(h, s, e, survey)
	}
	return WithdrawLiveConfig(h, s, e, survey.Others())
}

// Settled returns what Prepare would report where that has nothing to change or to say, and nil elsewhere.
func Settled(h *host.Host, s settings.Host, e engine.Info, survey Survey) *Report {
	dry := h.DryRun()
	report, err := Prepare(dry, s, e, survey, func() (string, error) { return "", errors.ErrUnsupported })
	if err != nil || report.Unsettled || dry.Log.Changed() || dry.Log.Warnings() != nil {
		return nil
	}
	return &report
}

// KeepLiveConfig installs the watcher that keeps the live config. On a joined node that config changes only once Pinion's
// Multus pod is ready there.
func KeepLiveConfig(h *host.Host, s settings.Host, e engine.Info, survey Survey) (Report, error) {
	before := len(h.Log.Entries())
	c, err := newConfig(h, s, e, survey)
	if err != nil {
		return Report{}, fmt.Errorf("multus_conf_file: %w", err)
	}
	text, err := json.MarshalIndent(c, "", "  ")
	if err != nil {
		return Report{}, err
	}
	report := Describe(h, s, e)
	report.Digest = fmt.Sprintf("%.8x", sha256.Sum256(text))
	if err := errors.Join(h.As(lastingOwner).Mkdir(c.ConfDir, 0o755), h.As(lastingOwner).Mkdir(Dir, 0o700)); err != nil {
		return report, err
	}
	if err := installWatcher(h.As(watcherOwner), c); err != nil {
		return report, err
	}
	st, err := configure(h, s, c, append(text, '\n'), survey.Replaceable)
	if err != nil {
		return report, err
	}
	// The services are inputs too, so that a change to one reloads systemd.
	if err := h.As(watcherOwner).EnsureService(host.Service{Unit: pathUnit, Inputs: unitFiles}); err != nil {
		return report, err
	}
	// Changes made before the watch began raised no event.
	outcome, err := Sync(h)
	if h.Log.Check && err == nil {
		outcome, err = syncLocked(h, s.MultusMode)
	}
	report.Damaged = st.Mode != "" && lacksPodsFiles(h, c.Paths, st.Mode)
	report.Unsettled = report.Damaged || st.Handover || outcome.Waiting != nil || len(h.Log.Entries()) > before
	report.note(h, s, outcome)
	return report, err
}

// note records the default network behind the live config.
func (r *Report) note(h *host.Host, s settings.Host, outcome Outcome) {
	if r.Network = nil; outcome.Waiting != nil {
		return
	}
	r.Network = &outcome.Network
	if s.MultusCNIVersion != "" && s.MultusCNIVersion != r.Network.CNIVersion {
		h.Log.Warn("multus_cni_version is %s, but the default network (%s) has %s, so Multus uses that. Remove the variable.",
			s.MultusCNIVersion, r.Network.File, r.Network.CNIVersion)
	}
}

func configure(h *host.Host, s settings.Host, c config, text []byte, takeover bool) (state, error) {
	unlock, err := lock(h)
	if err != nil {
		return state{}, err
	}
	defer unlock()
	st, err := loadState(h)
	if err != nil {
		return st, err
	}
	if err := moveStrays(h, c.ConfDir, &st); err != nil {
		return st, err
	}
	dir, err := readDirectory(h, c.ConfDir)
	if err != nil {
		return st, err
	}
	if !joined(h) {
		st.Mode = s.MultusMode
	} else if _, found := otherMultus(dir); found && (takeover || st.Mode == "") || takeover && st.Replaced != nil {
		st.Handover = true
	}
	if st.Mode != "" {
		err := errors.Join(installStandIn(h.As(lastingOwner), c.Paths, pluginOf(st.Mode)), restoreDefaultConfig(h, s, c, dir, st))
		if err != nil {
			return st, err
		}
	}
	if err := h.SaveState(stateName, st); err != nil {
		return st, err
	}
	_, err = h.As(watcherOwner).WriteFile(configFile, text, 0o600)
	return st, err
}

// installStandIn holds the plugin's place until the pod brings it. Some engines skip a config whose
// binary is missing, and would start pods on the default network alone.
func installStandIn(h *host.Host, paths Paths, plugin string) error {
	if hasPlugin(h, paths, plugin) {
		return nil
	}
	_, err := h.WriteFile(path.Join(paths.BinDirs[0], plugin), standInScript, 0o755)
	return err
}

func installWatcher(h *host.Host, c config) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if _, err := h.Install(program, self); err != nil {
		return err
	}
	data := map[string]any{
		"Program": program, "Sync": syncUnit, "Recheck": recheckUnit,
		"Watched": []string{c.ConfDir, readyMarker(Thin), readyMarker(Thick)},
		"RunDirs": []string{RunDir, DeviceInfoDir, c.Paths.NetnsDir},
	}
	files := map[string]string{}
	for _, file := range slices.Concat(unitFiles, []string{tmpfilesFile}) {
		files[file] = path.Base(file)
	}
	return rendered.Write(h, templates, files, data)
}

// keptStray returns the stray that a joined node's pods are on, when it has no other network.
func keptStray(h *host.Host, dir cniconf.Directory) string {
	if _, err := dir.Default(cniconf.Choice{}, ""); !joined(h) || !errors.Is(err, cniconf.ErrNoDefault) {
		return ""
	}
	for _, f := range dir {
		if f.IsStray() {
			return f.Name
		}
	}
	return ""
}

func moveStrays(h *host.Host, confDir string, st *state) error {
	dir, err := readDirectory(h, confDir)
	if err != nil {
		return err
	}
	st.KeptStray = keptStray(h, dir)
	for _, f := range dir {
		if f.IsStray() && f.Name != st.KeptStray {
			if _, err := h.As(lastingOwner).Displace(path.Join(confDir, f.Name)); err != nil {
				return err
			}
		}
	}
	return nil
}
