package kubeadm

import (
	"context"
	"errors"
	"testing"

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
