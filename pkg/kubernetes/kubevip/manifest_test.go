package kubevip

import (
	"maps"
	"strings"
	"testing"

	"pinion/pkg/base/names"
	"pinion/pkg/config/settings/settingstest"
	"pinion/pkg/host"
	"pinion/pkg/host/hosttest"
	"pinion/pkg/kubernetes/kubeadm"
	"pinion/pkg/kubernetes/staticpod"
)

var (
	byARP = map[string]any{"kube_vip_arp_enabled": true}
	byBGP = map[string]any{"kube_vip_bgp_enabled": true, "kube_vip_bgp_peeraddress": "192.0.2.254"}
)

func written(t *testing.T, layers ...map[string]any) *host.Host {
	t.Helper()
	variables := map[string]any{"kube_vip_enabled": true, "kube_vip_controlplane_enabled": true, "kube_vip_address": "192.0.2.9"}
	for _, layer := range layers {
		maps.Copy(variables, layer)
	}
	h, s := hosttest.New(t, nil), settingstest.Host(t, variables)
	if _, err := write(h, kubeadm.Node{Settings: s, IP: "192.0.2.1"}, names.AdminKubeconfig); err != nil || s.AdoptOnly != nil {
		t.Fatal(err, s.AdoptOnly)
	}
	return h
}

func TestEachVariableReachesThePod(t *testing.T) {
	for variable, c := range map[string]struct {
		base  map[string]any
		value any
		want  string
	}{
		"kube_vip_address":                 {byARP, "2001:DB8::9", `address, value: "2001:db8::9"`},
		"kube_vip_cidr":                    {byARP, 24, `vip_subnet, value: "24,128"`},
		"kube_vip_services_enabled":        {byARP, true, `svc_enable, value: "true"`},
		"kube_vip_leader_election_enabled": {byBGP, true, `vip_leaderelection, value: "true"`},
		"kube_vip_enableServicesElection":  {byARP, true, `svc_election, value: "true"`},
		"kube_vip_leasename":               {byARP, "a", `vip_leasename, value: "a"`},
		"kube_vip_svc_leasename":           {byARP, "b", `svc_leasename, value: "b"`},
		"kube_vip_leaseduration":           {byARP, 15, `vip_leaseduration, value: "15"`},
		"kube_vip_renewdeadline":           {byARP, 4, `vip_renewdeadline, value: "4"`},
		"kube_vip_retryperiod":             {byARP, 2, `vip_retryperiod, value: "2"`},
		"kube_vip_lb_enable":               {byARP, true, `lb_enable, value: "true"`},
		"kube_vip_enable_node_labeling":    {byARP, true, `enable_node_labeling, value: "true"`},
		"kube_vip_metrics_enabled":         {byARP, true, `prometheusHTTPServer=:2112"`},
		"kube_vip_metrics_port":            {map[string]any{"kube_vip_arp_enabled": true, "kube_vip_metrics_enabled": true}, 9, `prometheusHTTPServer=:9"`},
		"kube_vip_version":                 {byARP, "1.1.0", `kube-vip:v1.1.0"`},
		"kube_vip_image_tag":               {byARP, "v1.1.1", `kube-vip:v1.1.1"`},
		"kube_vip_image_repo":              {byARP, "r.example/vip", `image: "r.example/vip:v`},
		"kube_vip_interface":               {byARP, "bond0", `vip_interface, value: "bond0"`},
		"kube_vip_services_interface":      {byARP, "bond1", `vip_servicesinterface, value: "bond1"`},
		"kube_vip_bgp_routerid":            {byBGP, "0.0.0.7", `bgp_routerid, value: "0.0.0.7"`},
		"kube_vip_local_as":                {byBGP, 4200000000, `bgp_as, value: "4200000000"`},
		"kube_vip_bgp_sourceip":            {byBGP, "192.0.2.2", `bgp_sourceip, value: "192.0.2.2"`},
		"kube_vip_bgp_sourceif":            {byBGP, "eth2", `bgp_sourceif, value: "eth2"`},
		"kube_vip_bgp_peeras":              {byBGP, 7, `{"Address":"192.0.2.254","AS":7,`},
		"kube_vip_bgppeers":                {byBGP, []string{"[2001:db8::1]:8:a,b:true"}, `{"Address":"2001:db8::1","AS":8,"Password":"a,b","MultiHop":true}`},
	} {
		text := func(h *host.Host) string { return h.Text(manifestFile) + h.Text(routersFile) }
		if got := text(written(t, c.base, map[string]any{variable: c.value})); !strings.Contains(got, c.want) || strings.Contains(text(written(t, c.base)), c.want) {
			t.Errorf("%s does not bring %s:\n%s", variable, c.want, got)
		}
	}
}

func TestARoutersPasswordStaysOutOfThePodAndRestartsIt(t *testing.T) {
	h := written(t, byBGP, map[string]any{"kube_vip_bgp_peerpass": "s3cret"})
	if manifest := h.Text(manifestFile); strings.Contains(manifest, "s3cret") || !strings.Contains(h.Text(routersFile), "s3cret") || manifest == written(t, byBGP).Text(manifestFile) {
		t.Error(manifest)
	}
	if Address(h) != "192.0.2.9" || staticpod.Read(h, name).Flags()["config-file"] != routersFile {
		t.Errorf("the address is read as %q", Address(h))
	}
}

func TestAKubeVIPOfTheOperatorsIsLeftAlone(t *testing.T) {
	h := hosttest.New(t, map[string]string{manifestFile: "theirs"})
	on := settingstest.Host(t, map[string]any{"kube_vip_enabled": true, "kube_vip_services_enabled": true, "kube_vip_arp_enabled": true})
	if err := Apply(h, kubeadm.Node{Settings: settingstest.Host(t, nil)}); err != nil || h.Text(manifestFile) != "theirs" || len(Check(h, on)) != 1 {
		t.Errorf("%v, %v: it has %q", err, Check(h, on), h.Text(manifestFile))
	}
}
