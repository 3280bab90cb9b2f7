package multusnode

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pinion/pkg/base/change"
	"pinion/pkg/base/cniconf"
	"pinion/pkg/base/names"
	"pinion/pkg/base/problem"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/engine"
	"pinion/pkg/kubernetes/feature"
)

const (
	netD    = "/etc/cni/net.d/"
	flannel = `{"name":"cbr0","cniVersion":"0.3.1","plugins":[{"type":"flannel"}]}`
	stock   = `{"name":"multus-cni-network","cniVersion":"0.3.1","type":"multus","kubeconfig":"/old","delegates":[` + flannel + `]}`
	sample  = `{"name":"crio","cniVersion":"1.0.0","plugins":[{"type":"bridge"}]}`
)

// fixture is a host in a temporary directory.
type fixture struct {
	*testing.T
	root     string
	settings settings.Host
	engine   engine.Info
	survey   Survey
	// log is that of the last call of host.
	log *change.Log
}

func newFixture(t *testing.T, isJoined bool, files map[string]string) *fixture {
	f := &fixture{T: t, root: t.TempDir(), settings: settings.Defaults(), engine: engine.Planned(names.Containerd)}
	f.write(DefaultBinDir+"/bridge", "bridge")
	if isJoined {
		f.write(names.KubeletKubeconfig, "")
	}
	for name, text := range files {
		f.write(netD+name, text)
	}
	return f
}

func (f *fixture) host() *host.Host {
	f.log = &change.Log{}
	return host.New(f.Context(), f.root, f.log)
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) write(path, text string) {
	f.Helper()
	f.must(os.MkdirAll(filepath.Dir(f.root+path), 0o755))
	f.must(os.WriteFile(f.root+path, []byte(text), 0o755))
}

func (f *fixture) read(path string) string {
	data, _ := os.ReadFile(f.root + path)
	return string(data)
}

func (f *fixture) remove(path string) { f.Helper(); f.must(os.Remove(f.root + path)) }

func (f *fixture) keep(takeover bool) Report {
	f.Helper()
	f.survey.Replaceable = takeover
	report, err := KeepLiveConfig(f.host(), f.settings, f.engine, f.survey)
	f.must(err)
	return report
}

func (f *fixture) sync() Outcome {
	f.Helper()
	outcome, err := Sync(f.host())
	f.must(err)
	return outcome
}

// podStarts does what a mode's pod does, later than any pod before it, and then what the path unit does.
func (f *fixture) podStarts(mode string) {
	f.Helper()
	for _, earlier := range []string{Thin, Thick} {
		_ = os.Chtimes(f.root+readyMarker(earlier), time.Time{}, time.Now().Add(-time.Minute))
	}
	f.write(DefaultBinDir+"/"+pluginOf(mode), mode+" binary")
	if mode == Thin {
		f.write(Kubeconfig, "token: secret")
	}
	f.write(readyMarker(mode), "{}")
	f.sync()
}

// requireConfigs checks the directory's configs, each as NAME, NAME=ours:PLUGIN or NAME=theirs.
func (f *fixture) requireConfigs(want string) {
	f.Helper()
	dir, err := readDirectory(host.New(f.Context(), f.root, &change.Log{}), netD)
	f.must(err)
	var got []string
	for _, file := range dir {
		switch {
		case isOurs(file):
			file.Name += "=ours:" + file.Config.Multus().Text("type")
		case file.Config.Multus() != nil:
			file.Name += "=theirs"
		}
		got = append(got, strings.Replace(file.Name, cniconf.StandbyConf, "standby", 1))
	}
	if strings.Join(got, " ") != want {
		f.Fatalf("the directory holds\n%s, want\n%s", strings.Join(got, " "), want)
	}
}

func (f *fixture) pass() feature.Pass {
	return feature.Pass{Host: f.host(), Settings: &f.settings, Engine: f.engine}
}

func (f *fixture) check() problem.List { return Feature{}.Check(f.pass()) }

func (f *fixture) prepare() {
	f.Helper()
	_, err := Feature{}.Apply(f.pass())
	f.must(err)
}
