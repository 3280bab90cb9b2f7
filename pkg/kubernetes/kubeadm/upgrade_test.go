package kubeadm

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pinion/pkg/host"
	"pinion/pkg/host/hosttest"
)

func TestAnUpgradeIsTriedAgainOnlyForItsTestJob(t *testing.T) {
	slow := errors.New(`[ERROR CreateJob]: Job "upgrade-health-check-1" in the namespace "kube-system" did not complete in 15s`)
	other := errors.New("couldn't upgrade control plane")
	for name, c := range map[string]struct {
		answers []error
		want    error
	}{
		"the controllers come back": {[]error{slow, slow, nil}, nil},
		"they never do":             {[]error{slow, slow, slow, slow}, slow},
		"a component fails":         {[]error{other}, other},
	} {
		h, calls := hosttest.New(t, nil), 0
		h.Exec = func(context.Context, host.Command) (string, error) {
			calls++
			return "", c.answers[calls-1]
		}
		if err := runUpgrade(h, []string{"kubeadm", "upgrade", "apply"}); !errors.Is(err, c.want) || calls != len(c.answers) {
			t.Errorf("%s: %v after %d tries", name, err, calls)
		}
	}
}

func TestKubeProxyIsUpgradedAfterCoreDNS(t *testing.T) {
	for reasons, want := range map[string]time.Duration{"": 26 * time.Second, "Unschedulable": 0} {
		h := hosttest.New(t, nil)
		synctest.Test(t, func(t *testing.T) {
			start, began := time.Now(), time.Duration(-1)
			h.Ctx, h.Exec = t.Context(), func(_ context.Context, c host.Command) (string, error) {
				switch {
				case c.Argv[0] == "kubeadm":
					began = time.Since(start).Truncate(2 * time.Second)
				case strings.Contains(c.Argv[len(c.Argv)-1], "deletionTimestamp") && time.Since(start) < 26*time.Second:
					return "2026-01-01T00:00:00Z", nil
				case slices.Contains(c.Argv, "pods"):
					return reasons, nil
				case time.Since(start) >= 20*time.Second:
					return "successfully rolled out", nil
				}
				return "Waiting for deployment spec update to be observed...", nil
			}
			if err := upgradeProxy(h); err != nil || began != want {
				t.Errorf("with %q, it began after %s: %v", reasons, began, err)
			}
		})
	}
}
