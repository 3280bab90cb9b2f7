package kubelet

import (
	"context"
	"errors"
	"strings"
	"testing"

	"pinion/pkg/config/settings/settingstest"
	"pinion/pkg/host"
	"pinion/pkg/host/hosttest"
)

// unknownFields is what kubeadm 1.33 and 1.34 answer to these two keys.
const unknownFields = `error unmarshaling configuration schema.GroupVersionKind{Group:"kubelet.config.k8s.io", Version:"v1beta1", ` +
	`Kind:"KubeletConfiguration"}: strict decoding error: unknown field "logging.formt", unknown field "maxPodz"`

func TestAKeyThatKubeletWouldIgnoreIsRefused(t *testing.T) {
	configure := func(extra map[string]any) (*host.Host, error) {
		h := hosttest.New(t, nil)
		h.Exec = func(_ context.Context, c host.Command) (string, error) {
			if strings.HasPrefix(strings.Join(c.Argv, " "), "kubeadm config validate") && strings.Contains(string(c.Stdin), "maxPodz") {
				return "", errors.New(unknownFields)
			}
			return "", nil
		}
		_, err := Configure(h, settingstest.Host(t, map[string]any{"kubelet_config_extra_args": extra}), testNode, true)
		return h, err
	}
	h, err := configure(map[string]any{"maxPodz": 5, "logging": map[string]any{"formt": "json"}})
	for _, want := range []string{"node1: kubelet_config_extra_args", "maxPodz", "logging.formt"} {
		if err == nil || !strings.Contains(err.Error(), want) || h.Log.Changed() {
			t.Errorf("got %v, with %d changes; want %q and none", err, len(h.Log.Entries()), want)
		}
	}
	if h, err := configure(map[string]any{"maxPods": 5}); err != nil || !strings.Contains(h.Text(ownDropIn), "maxPods: 5") {
		t.Errorf("a known key gives %v", err)
	}
}
