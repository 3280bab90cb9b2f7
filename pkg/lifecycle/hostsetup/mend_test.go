package hostsetup

import (
	"context"
	"slices"
	"strings"
	"testing"

	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/host/hosttest"
	"pinion/pkg/kubernetes/apiproxy"
	"pinion/pkg/kubernetes/kubeadm"
	"pinion/pkg/kubernetes/staticpod"
)

func TestAStoppedAPIProxyIsAFaultThatAMendEnds(t *testing.T) {
	const unit = "pinion-api-proxy.service"
	h := hosttest.New(t, map[string]string{"/run/kept": "", staticpod.Path(staticpod.APIServer): "spec: {containers: [{image: api}]}"})
	active := false
	h.Exec = func(_ context.Context, c host.Command) (string, error) {
		ours := slices.Contains(c.Argv, unit)
		if active = active || ours && c.Argv[1] == "restart"; ours && active {
			return "ActiveState=active\nUnitFileState=enabled\n", nil
		}
		return "ActiveState=inactive\nUnitFileState=enabled\n", nil
	}
	blamed := func() bool {
		err := kubeadm.APIReady(h.Ctx, h)
		return err != nil && strings.Contains(err.Error(), unit)
	}
	if _, err := Mend(h, settings.Defaults(), nil); err != nil || active || blamed() {
		t.Fatalf("a host without the proxy gives %v; started is %t, and blamed %t", err, active, blamed())
	}
	if err := apiproxy.Apply(h, apiproxy.Config{Port: 6444, Backends: []string{"192.0.2.1:6443"}}); err != nil {
		t.Fatal(err)
	}
	if active = false; !blamed() {
		t.Error("the host reports no fault of its proxy, so the plan would not have it mended")
	}
	if _, err := Mend(hosttest.Again(h, true), settings.Defaults(), nil); err != nil || active {
		t.Errorf("check mode gives %v; started is %t", err, active)
	}
	if _, err := Mend(hosttest.Again(h, false), settings.Defaults(), nil); err != nil || !active || blamed() {
		t.Errorf("got %v; started is %t", err, active)
	}
}
