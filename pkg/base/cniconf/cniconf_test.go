package cniconf

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/containernetworking/cni/libcni"
)

const (
	flannel  = `{"name":"cbr0","cniVersion":"0.3.1","plugins":[{"type":"flannel","big":12345678901234567890},{"type":"portmap","capabilities":{"portMappings":true,"off":false}}]}`
	leftover = `{"name":"m","type":"multus","delegates":[{"type":"flannel"}]}`
	crio     = `{"name":"crio","cniVersion":"1.0.0","plugins":[{"type":"bridge"}]}`
)

func directory(files map[string]string) (d Directory) {
	for name, text := range files {
		d = append(d, NewFile(name, []byte(text)))
	}
	slices.SortFunc(d, func(a, b File) int { return strings.Compare(a.Name, b.Name) })
	return d
}

func TestDefault(t *testing.T) {
	for name, tc := range map[string]struct {
		files           map[string]string
		keep, want, err string
	}{
		"a leftover Multus config": {files: map[string]string{"70-multus.conf": leftover, "80-net.conflist": flannel}, want: "80-net.conflist"},
		"a leftover shim in a list": {
			files: map[string]string{"05-x.conflist": `{"plugins":[{"type":"multus-shim"}]}`, "10-net.conflist": flannel}, want: "10-net.conflist",
		},
		"an empty live file":          {files: map[string]string{LiveConf: "", "10-net.conflist": flannel}, want: "10-net.conflist"},
		"CRI-O's sample":              {files: map[string]string{"10-crio-bridge.conflist": crio, "10-flannel.conflist": flannel}, want: "10-flannel.conflist"},
		"a sample that is kept":       {files: map[string]string{"10-crio-bridge.conflist": crio}, keep: "10-crio-bridge.conflist", want: "10-crio-bridge.conflist"},
		"only strays and loopback":    {files: map[string]string{"10-crio-bridge.conflist": crio, "99-loopback.conf": `{"type":"loopback"}`}, err: ErrNoDefault.Error()},
		"half written, with a second": {files: map[string]string{"10-a.conflist": flannel[:20], "20-b.conflist": flannel}, err: "10-a.conflist is not a CNI config"},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := directory(tc.files).Default(Choice{}, tc.keep)
			if got.Name != tc.want || (err == nil) != (tc.err == "") || err != nil && !strings.Contains(err.Error(), tc.err) {
				t.Errorf("got %q, %v; want %q, %q", got.Name, err, tc.want, tc.err)
			}
		})
	}
	if _, err := (Directory{}).Default(Choice{}, ""); !errors.Is(err, ErrNoDefault) {
		t.Errorf("an empty directory gives %v", err)
	}
}

func TestLiveTakesTheDefaultNetworksVersion(t *testing.T) {
	for _, tc := range []struct{ plugin, own, file, version string }{
		{ThinPlugin, "0.3.1", LiveConf, "0.3.1"},
		{ThinPlugin, "0.4.0", LiveConf, "0.4.0"},
		{ThinPlugin, "", LiveConf, "0.3.1"},
		{ThinPlugin, "1.0.0", LiveList, "1.0.0"},
		{ThinPlugin, "1.1.0", LiveList, "1.1.0"},
		{ThickPlugin, "1.1.0", LiveList, "1.0.0"},
	} {
		network := NewFile("", []byte(strings.Replace(flannel, "0.3.1", tc.own, 1)))
		live, err := Live{Plugin: tc.plugin, Options: Config{"kubeconfig": "/k"}, Default: network.Config}.Render()
		if err != nil || live.Name != tc.file || live.Config.Version() != tc.version {
			t.Fatalf("%+v: got %s at %s, %v", tc, live.Name, live.Config.Version(), err)
		}
		// Engines load it with libcni, by its name's ending.
		if strings.HasSuffix(Standby(live).Name, ".conflist") != (tc.file == LiveList) {
			t.Errorf("%+v: the standby is %s", tc, Standby(live).Name)
		}
		if tc.file == LiveList {
			_, err = libcni.NetworkConfFromBytes(live.Data)
		} else {
			_, err = libcni.NetworkPluginConfFromBytes(live.Data)
		}
		if err != nil {
			t.Errorf("%+v: libcni: %v", tc, err)
		}
		plugin := live.Config.Multus()
		if got := fmt.Sprint(plugin.Text("type"), plugin["capabilities"], plugin["clusterNetwork"]); got != tc.plugin+"map[portMappings:true] <nil>" {
			t.Errorf("%+v: the plugin is %s", tc, got)
		}
		if !strings.Contains(string(live.Data), "12345678901234567890") {
			t.Errorf("%+v: the default network's own keys did not survive:\n%s", tc, live.Data)
		}
	}
}

func FuzzLive(f *testing.F) {
	f.Add(flannel)
	f.Add(`{"type":"x","plugins":[1],"capabilities":3}`)
	f.Fuzz(func(t *testing.T, text string) {
		network, err := directory(map[string]string{"10-x.conflist": text}).Default(Choice{}, "")
		if err != nil {
			return
		}
		if live, err := (Live{Plugin: ThinPlugin, Default: network.Config}).Render(); err == nil && (live.Err != nil || live.Config.Nested()) {
			t.Errorf("%q gives a bad live config: %v", text, live.Err)
		}
	})
}
