package parts

import (
	"context"
	"io"
	"path/filepath"
	"slices"

	"pinion/pkg/base/atomicfile"
)

// DPDKImage has dpdk-testpmd, with the driver of the guest's VFs, in a lab with ExtraSRIOV.
const DPDKImage = "library/dpdk:24.11"

// addSRIOV is the same wherever the other parts come from.
func (s *Set) addSRIOV(ctx context.Context, c *cache) error {
	r, packages := newRegistries(c), debian("debian-dpdk", "dpdk-dev")
	drivers := []string{"librte_bus_pci.so.25", "librte_mempool_ring.so.25", "librte_net_e1000.so.25"}
	files := append(prefixed(libDir+"/", drivers), "usr/bin/dpdk-testpmd")
	layer := &step{name: "dpdk", recipe: files, needs: []*step{packages}, make: func(_ context.Context, dir string) error {
		entries, err := withLibraries(c.path(packages, "root"), files)
		if err != nil {
			return err
		}
		// DPDK loads all that this directory has, and fails on a second copy of a library.
		for _, driver := range drivers {
			entries = append(entries, entry{Name: libDir + "/dpdk/pmds-25.0/" + driver + ".0", Link: "../../" + driver})
		}
		return atomicfile.Stream(filepath.Join(dir, toolsLayer), 0o644, func(w io.Writer) error { return writeTar(w, entries) })
	}}
	image := r.bundle("dpdk-image", bundleSpec{Images: []imageSpec{{Name: "docker.io/" + DPDKImage, Layers: slices.Concat(r.shell(), []source{{layer, toolsLayer}}), Cmd: []string{"sh"}}}})
	s.BundleDirs = append(s.BundleDirs, c.path(image))
	return c.ensure(ctx, image)
}
