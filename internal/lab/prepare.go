package lab

import (
	"context"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"pinion/internal/lab/image"
	"pinion/internal/lab/parts"
)

// Options says what a lab must offer.
type Options struct {
	// Nodes are names such as cp1, w2 and vm1. None means the default cluster.
	Nodes []string
	// Extras are optional parts, by the names that package parts knows.
	Extras []string
	// CRIOBundle is the path of a CRI-O release bundle, for a lab that cannot download one.
	CRIOBundle string
	// Bundles are the directories of further bundles to serve.
	Bundles []string
}

// hasPorts says whether the node has an IOMMU and ports with SR-IOV.
func (o Options) hasPorts(node Node) bool {
	return node.Name == GuestName && slices.Contains(o.Extras, parts.ExtraSRIOV)
}

// Supplies is everything from the cache that a running lab uses.
type Supplies struct {
	Options Options
	Base    image.Base
	Guests  map[string]image.Guest
	Parts   parts.Set
}

// Prepare installs the host packages that the lab needs and fills the cache. It starts nothing.
func (l *Lab) Prepare(ctx context.Context, opts Options) (Supplies, error) {
	supplies := Supplies{Options: opts, Guests: map[string]image.Guest{}}
	nodes, err := ParseNodes(opts.Nodes...)
	if err != nil {
		return supplies, err
	}
	guest := slices.ContainsFunc(nodes, Node.Guest)
	if err := l.prepareHost(ctx, guest); err != nil {
		return supplies, err
	}
	cache := l.images()
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		supplies.Base, err = cache.Base(ctx)
		for _, node := range nodes {
			if err == nil && node.Guest() {
				supplies.Guests[node.Name], err = cache.Guest(ctx, node.bootloader(), opts.hasPorts(node))
			}
		}
		return err
	})
	group.Go(func() error {
		set, err := parts.Ensure(ctx, parts.Options{
			CacheDir: l.CacheDir, CRIOBundle: opts.CRIOBundle, Bundles: opts.Bundles, Extras: opts.Extras, Progress: l.Progress,
			Guest: guest, Runc: cache.RuncWrapper,
		})
		if err == nil {
			supplies.Parts = *set
		}
		return err
	})
	err = group.Wait()
	return supplies, err
}

func (l *Lab) images() image.Cache {
	return image.Cache{Dir: filepath.Join(l.CacheDir, "images"), Progress: l.Progress}
}
