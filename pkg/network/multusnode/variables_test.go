package multusnode

import (
	"fmt"
	"strings"
	"testing"

	"pinion/pkg/base/cniconf"
	"pinion/pkg/config/settings/settingstest"
)

func TestEachVariableShapesTheHost(t *testing.T) {
	// outcome is the refusals, or else the warnings and the live config.
	outcome := func(vars map[string]any) string {
		f := newFixture(t, true, map[string]string{"10-flannel.conflist": flannel, "20-mine.conflist": mine})
		f.settings, f.survey.Isolated = settingstest.Host(t, vars), true
		f.engine.CNIBinDirs = []string{DefaultBinDir, "/usr/libexec/cni"}
		f.write("/etc/own.json", `{"logFile": "/var/log/multus.log"}`)
		if problems := f.check(); len(problems) > 0 {
			return problems.Error()
		}
		f.keep(false)
		f.podStarts(Thin)
		f.keep(false)
		return fmt.Sprint(f.log.Warnings()) + strings.Join(strings.Fields(f.read(netD+cniconf.LiveConf)), "")
	}
	plain := outcome(nil)
	for _, tc := range []struct {
		variable string
		value    any
		want     string
	}{
		{"multus_log_level", "debug", `"logLevel":"debug"`},
		{"multus_conf_file", "/etc/own.json", `"logFile":"/var/log/multus.log"`},
		{"multus_default_network_file", "20-mine.conflist", `"name":"mine"`},
		{"multus_global_namespaces", []string{"infra", "edge"}, `"globalNamespaces":"edge,infra"`},
		{"multus_cni_version", "0.4.0", "multus_cni_version is 0.4.0, but the default network (10-flannel.conflist) has 0.3.1"},
		{"multus_cni_bin_dir_host", "/usr/libexec/cni", `"binDir":"/usr/libexec/cni"`},
		{"multus_cni_bin_dir_host", "/elsewhere", "is /elsewhere, but the engine looks for plugins in"},
		{"multus_cni_conf_dir_host", "/elsewhere", "is /elsewhere, but the engine reads /etc/cni/net.d"},
	} {
		if got := outcome(map[string]any{tc.variable: tc.value}); !strings.Contains(got, tc.want) || strings.Contains(plain, tc.want) {
			t.Errorf("%s does not bring %s: %s", tc.variable, tc.want, got)
		}
	}
	for _, variable := range []string{"multus_cni_conf_dir", "multus_kubeconfig_file_host"} {
		if got := outcome(map[string]any{variable: "/elsewhere"}); got != plain {
			t.Errorf("%s is said to have no effect, but gives %s", variable, got)
		}
	}
}

func TestANewHostIsolatesNamespacesUnlessToldNotTo(t *testing.T) {
	for want, vars := range map[bool]map[string]any{true: nil, false: {"multus_namespace_isolation": false}} {
		f := newFixture(t, false, map[string]string{"10-flannel.conflist": flannel})
		f.settings = settingstest.Host(t, vars)
		f.prepare()
		if live := f.read(netD + cniconf.LiveConf); live == "" || strings.Contains(live, "namespaceIsolation") != want {
			t.Errorf("%v gives %s", vars, live)
		}
	}
}
