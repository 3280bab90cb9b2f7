package parts

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"pinion/internal/lab/store"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newCache(t *testing.T, root string) *cache {
	t.Helper()
	return openCache(root, nil)
}

func counted(name string, recipe any, runs *atomic.Int32, needs ...*step) *step {
	return &step{name: name, recipe: recipe, needs: needs, make: func(context.Context, string) error {
		runs.Add(1)
		return nil
	}}
}

func TestAStepRunsOncePerRecipe(t *testing.T) {
	root := t.TempDir()
	var runs atomic.Int32
	ensure := func(version string) error {
		base := counted("base", version, &runs)
		return newCache(t, root).ensure(t.Context(), counted("left", nil, &runs, base), counted("right", nil, &runs, base))
	}
	var callers errgroup.Group
	for range 4 {
		callers.Go(func() error { return ensure("1") })
	}
	check(t, callers.Wait())
	if runs.Load() != 3 {
		t.Errorf("four callers at once ran %d steps, want 3", runs.Load())
	}
	check(t, ensure("2"))
	if runs.Load() != 6 {
		t.Errorf("after a new version of the base %d steps have run, want 6", runs.Load())
	}
}

func TestAFailedStepIsReportedAndMadeAfresh(t *testing.T) {
	root := t.TempDir()
	var dependants atomic.Int32
	waiting := make(chan struct{})
	slow := &step{name: "slow", make: func(ctx context.Context, _ string) error {
		close(waiting)
		<-ctx.Done()
		return ctx.Err()
	}}
	broken := &step{name: "broken", make: func(_ context.Context, dir string) error {
		<-waiting
		return errors.Join(os.WriteFile(filepath.Join(dir, "half"), nil, 0o644), errors.New("disk full"))
	}}
	err := newCache(t, root).ensure(t.Context(), slow, counted("top", nil, &dependants, broken))
	if err == nil || !strings.Contains(err.Error(), "prepare broken for the lab: disk full") || dependants.Load() != 0 {
		t.Fatalf("got %v, and %d dependants ran", err, dependants.Load())
	}

	c := newCache(t, root)
	broken.make = func(context.Context, string) error { return nil }
	check(t, c.ensure(t.Context(), broken))
	if _, err := os.Stat(c.path(broken, "half")); !errors.Is(err, os.ErrNotExist) || !store.Has(c.path(broken)) {
		t.Errorf("the second attempt kept the first one's file, or did not finish: %v", err)
	}
}

func TestEnsureRefusesBadOptions(t *testing.T) {
	for want, opts := range map[string]Options{
		"choose from kubernetes-1.33": {Extras: []string{"calico"}},
		"cri-o.amd64.vX.Y.Z.tar.gz":   {CRIOBundle: "crio.tgz"},
		"no such file":                {CRIOBundle: filepath.Join(t.TempDir(), "cri-o.amd64.v1.34.0.tar.gz")},
	} {
		opts.CacheDir = t.TempDir()
		if _, err := Ensure(t.Context(), opts); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

// A tool that is built on another version than the product compiles that library, and all above it, again.
func TestSharedModulesMatchTheProduct(t *testing.T) {
	gomod, err := os.ReadFile("../../../go.mod")
	check(t, err)
	for module, version := range sharedModules {
		if module != containerdModule && !strings.Contains(string(gomod), "\t"+module+" "+version) {
			t.Errorf("go.mod does not require %s %s: update sharedModules", module, version)
		}
	}
}
