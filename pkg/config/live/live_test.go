package live

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pinion/pkg/config/settings"
	"pinion/pkg/config/settings/settingstest"
)

func lines(found Differences) (text []string) {
	for _, d := range found {
		text = append(text, strings.Join(strings.Fields(d.String()), " "))
	}
	return text
}

func TestEachSettingHasItsFate(t *testing.T) {
	s := settingstest.Host(t, map[string]any{"kube_apiserver_request_timeout": "2m", "kube_kubeadm_apiserver_extra_args": map[string]any{"v": "4"}})
	found := Comparison{Part: "api", Settings: s, Place: "kube-apiserver", Extra: "kube_kubeadm_apiserver_extra_args", Asked: map[string]any{"v": "4"},
		Defaults: "profiling=true", Ignored: "etcd-*", Own: "image", Fixed: "issuer",
		Live: map[string]any{"event-ttl": "3h", "request-timeout": "1m", "v": "2", "profiling": "True", "etcd-servers": "a", "image": "old", "issuer": "x",
			"max-requests-inflight": 1e6, "ca": "/etc/kubernetes/ssl/ca.crt", "lease": "1m0s", "runtime-config": "a=true,b=false", "token": "swordfish"},
		Wanted: map[string]any{"request-timeout": "2m", "v": "4", "image": "new", "issuer": "y", "ca": "/etc/kubernetes/pki/ca.crt", "lease": "60s", "added": "1"},
	}.Differences()
	want := []string{"changed api/added: unset -> 1", "lost api/event-ttl: 3h -> unset", "changed api/image: old -> new", "must stay api/issuer: x -> y",
		"lost api/max-requests-inflight: 1000000 -> unset", "changed api/request-timeout: 1m -> 2m", "lost api/runtime-config: a=true,b=false -> unset",
		"lost api/token: ******** -> unset", "changed api/v: 2 -> 4"}
	if diff := cmp.Diff(want, lines(found)); diff != "" {
		t.Error(diff)
	}

	run := settingstest.Load(t, map[string]any{"takeover_drop": []any{"api/tok*", "api/issuer"}}).Run
	report := Gather(map[string]Differences{"cp1": found, "cp2": found}, map[string]settings.Host{"cp1": s, "cp2": s}, run.TakeoverDrop)
	if len(report.Lines) != len(want) || len(report.Stopping) != 4 || !strings.HasSuffix(report.Stopping[3], "api/issuer: x -> y (cp1, cp2)") {
		t.Errorf("it stops for %q", report.Stopping)
	}
	if diff := cmp.Diff(map[string]any{"event_ttl_duration": "3h", "kube_api_runtime_config": []string{"a=true", "b=false"},
		"kube_kubeadm_apiserver_extra_args": map[string]any{"v": "4", "issuer": "x", "max-requests-inflight": 1e6}}, report.Variables); diff != "" {
		t.Error(diff)
	}
}

func TestAValueThatHostsDisagreeOnIsTheirOwn(t *testing.T) {
	pods := func(count int) Differences {
		return Comparison{Live: map[string]any{"maxPods": count, "port": 1}, Variables: map[string]string{"maxPods": "kubelet_max_pods", "port": "kube_read_only_port"}}.Differences()
	}
	report := Gather(map[string]Differences{"w1": pods(50), "w2": pods(60)}, nil, nil)
	if got := fmt.Sprint(report.Variables, report.ByHost); got != "map[kube_read_only_port:1] map[w1:map[kubelet_max_pods:50] w2:map[kubelet_max_pods:60]]" {
		t.Error(got)
	}
}

func TestLiveTextIsNoTemplateAndMillicoresAreNoMinutes(t *testing.T) {
	found := Comparison{Part: "p", Live: map[string]any{"cpu": "150m", "format": "{{ .Name }}", "count": 1e6}, Extra: "more"}.Differences()
	if got := lines(found)[1]; got != "lost p/cpu: 150m -> unset" {
		t.Error(got)
	}
	found = append(found, Difference{Fate: Lost, Keep: map[string]any{"kubelet_bind_address": OwnAddress}})
	_, got, _ := strings.Cut(string(Gather(map[string]Differences{"w1": found}, nil, nil).Text()), "\n")
	want := "kubelet_bind_address: '{{ ip | default(''0.0.0.0'') }}'\nmore:\n    count: 1000000\n    cpu: 150m\n    format: !unsafe '{{ .Name }}'\n"
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestAValueThatOneNodeHasIsNotGivenToAll(t *testing.T) {
	found := Differences{{Fate: Lost, OfEachNode: true, Keep: map[string]any{"kubelet_max_pods": 50}}, {Fate: Lost, Keep: map[string]any{"event_ttl_duration": "3h"}}}
	report := Gather(map[string]Differences{"": nil, "cp1": found, "w1": nil}, nil, nil)
	if got := fmt.Sprint(report.Variables, report.ByHost); got != "map[event_ttl_duration:3h] map[cp1:map[kubelet_max_pods:50]]" {
		t.Error(got)
	}
}
