package coredns

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"pinion/pkg/addon/dns"
	"pinion/pkg/config/settings/settingstest"
)

type vars = map[string]any

var kubeadms = state{Corefile: ".:53 {\n errors\n kubernetes cluster.local\n}", Replicas: new(int32(2)), Tolerations: []corev1.Toleration{{Key: "own"}},
	Resources: &corev1.ResourceRequirements{Limits: corev1.ResourceList{"memory": resource.MustParse("170Mi")}}}

func planned(t *testing.T, variables vars, live, was state) (next, original state) {
	t.Helper()
	next, original, err := plan(settingstest.Host(t, variables).Cluster, live, was)
	if err != nil {
		t.Fatal(err)
	}
	return next, original
}

func TestEachVariableArrivesAndGoesAgain(t *testing.T) {
	for want, variables := range map[string]vars{
		"forward . 192.0.2.1 192.0.2.2 {":                         {"upstream_dns_servers": []string{"192.0.2.1", "192.0.2.2"}},
		"resolv.conf { max_concurrent 1000 policy sequential }":   {"dns_upstream_forward_extra_opts": vars{"policy": "sequential"}},
		"hosts /dev/null { 192.0.2.7 a 192.0.2.8 b fallthrough }": {"dns_etchosts": "192.0.2.7 a\n192.0.2.8 b\n"},
		"rewrite name suffix old.example cluster.local":           {"old_dns_domains": []string{"old.example"}},
		"a.example { errors forward . 192.0.2.1 loadbalance }":    {"coredns_external_zones": []vars{{"zones": "a.example", "nameservers": "192.0.2.1", "cache": 0}}},
		".:53 { log errors":                                        {"coredns_additional_configs": "log"},
		"errors { stacktrace }":                                    {"coredns_additional_error_config": "stacktrace"},
		"ready rewrite name a b kubernetes":                        {"coredns_rewrite_block": "rewrite name a b"},
		"} cache 5 loop":                                           {"coredns_default_zone_cache_block": "cache 5"},
		"kubernetes cluster.local more.local in-addr":              {"coredns_kubernetes_extra_domains": "more.local"},
		"ip6.arpa ttl 5 }":                                         {"coredns_kubernetes_extra_opts": []string{"ttl 5"}},
		"kubernetes cluster.local { pods insecure }":               {"enable_coredns_reverse_dns_lookups": false},
		"endpoint_pod_names }":                                     {"enable_coredns_k8s_endpoint_pod_names": true},
		"k8s_external k8s_external.local":                          {"enable_coredns_k8s_external": true},
		"k8s_external lb.example":                                  {"enable_coredns_k8s_external": true, "coredns_k8s_external_zone": "lb.example"},
		`"replicas":3`:                                             {"coredns_replicas": 3},
		`"tolerations":[{"key":"own"},{"key":"a"}]`:                {"dns_extra_tolerations": []vars{{"key": "a"}}},
		`"memory":"170Mi"},"requests":{"cpu":"1m","memory":"2Mi"}`: {"dns_cpu_requests": "1m", "dns_memory_requests": "2Mi"},
		`"limits":{"cpu":"3","memory":"4Gi"}`:                      {"dns_cpu_limit": 3, "dns_memory_limit": "4Gi"},
	} {
		next, original := planned(t, variables, kubeadms, state{})
		text, _ := json.Marshal(next)
		if got := strings.Join(strings.Fields(next.Corefile+string(text)), " "); !strings.Contains(got, want) {
			t.Errorf("%v does not bring %s:\n%s", variables, want, got)
		}
		if again, _ := planned(t, variables, next, original); !cmp.Equal(again, next) {
			t.Errorf("%v: a rerun gives %s", variables, cmp.Diff(next, again))
		}
		if back, left := planned(t, nil, next, original); !cmp.Equal(back, kubeadms) || !cmp.Equal(left, state{}) {
			t.Errorf("%v: without it, %v is on record, and %s", variables, left, cmp.Diff(kubeadms, back))
		}
	}
}

func TestAnEditedCorefileIsToldFromKubeadms(t *testing.T) {
	if !dns.IsKubeadms(kubeadms.Corefile, "cluster.local") || dns.IsKubeadms(kubeadms.Corefile+" forward . 192.0.2.1", "cluster.local") {
		t.Error("it is not")
	}
}
