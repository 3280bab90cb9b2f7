// Package parts gathers what the lab's mirror and registry serve, and the tools that drive the lab.
//
// With micromamba on PATH the parts come from package registries: conda-forge, Debian and the Go
// module proxy. Without it they are upstream's own releases and images. Either way they are laid
// out as bundles with upstream's paths, and cached outside the checkout.
package parts

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"pinion/pkg/cli/bundle"
	"pinion/pkg/config/catalog"
	"pinion/pkg/config/settings"
)

// Extras are parts that few scenarios need, so they are made only on request.
const (
	// ExtraKubernetes133 adds the files and images of PreviousKubeVersion.
	ExtraKubernetes133 = "kubernetes-1.33"
	// ExtraConformance adds upstream's end-to-end tests of DefaultKubeVersion and their images, and sets Set.E2E.
	ExtraConformance = "conformance"
	// ExtraWhereabouts adds WhereaboutsImage.
	ExtraWhereabouts = "whereabouts"
	// These add the chart or manifest of an add-on, and its images.
	ExtraMetricsServer, ExtraMetalLB, ExtraLocalPath, ExtraNetworkPolicies = "metrics-server", "metallb", "local-path", "network-policies"
	// ExtraLaterEtcd adds etcd's archives and images of LaterEtcd.
	ExtraLaterEtcd = "later-etcd"
	// ExtraAnsible216 sets Set.Ansible216Dir.
	ExtraAnsible216 = "ansible-2.16"
	// ExtraSRIOV gives the guest an IOMMU and two ports with SR-IOV. It adds DPDKImage.
	ExtraSRIOV = "sriov"
	// ExtraAPIServer sets Set.Etcd and Set.APIServer.
	ExtraAPIServer = "apiserver"
)

var extras = []string{ExtraKubernetes133, ExtraKubernetes(LaterKubeVersions[0]), ExtraKubernetes(LaterKubeVersions[1]), ExtraKubernetes(LaterKubeVersions[2]),
	ExtraConformance, ExtraWhereabouts, ExtraMetricsServer, ExtraMetalLB, ExtraLocalPath, ExtraNetworkPolicies, ExtraLaterEtcd, ExtraAnsible216, ExtraAPIServer, ExtraSRIOV}

// LaterKubeVersions are those that no package registry has, so that the lab must compile them.
var LaterKubeVersions = []string{"1.35.4", DefaultKubeVersion, "1.37.2"}

// ExtraKubernetes names the extra that adds a version's files and images, with those of pause and etcd that go with it.
func ExtraKubernetes(version string) string {
	return fmt.Sprint("kubernetes-1.", catalog.Minor(version))
}

// LaterEtcd are the versions through which an etcd service is upgraded.
var LaterEtcd = []string{"3.5.33", "3.6.14"}

// Versions, and images as the lab's registry names them.
const (
	KubeVersion         = "1.34.3"
	DefaultKubeVersion  = catalog.KubernetesVersion
	PreviousKubeVersion = "1.33.4"
	BusyboxImage        = "library/busybox:1.37"
	WhereaboutsImage    = "k8snetworkplumbingwg/whereabouts:v" + whereaboutsVersion
)

// Options says which parts are wanted and where they are kept.
type Options struct {
	// CacheDir is the lab's cache, of which the parts use the directory "parts". Empty means DefaultCacheDir.
	CacheDir string
	// CRIOBundle is the path of a CRI-O release archive, named as upstream names it.
	CRIOBundle string
	// Bundles are the directories of further bundles to serve, as pinion bundle create makes them. They come before the lab's own.
	Bundles []string
	Extras  []string
	// Guest asks for Set.Emulator.
	Guest bool
	// Runc returns the program to serve in place of runc. It is called on every Ensure. Nil serves the real one.
	Runc func(context.Context) (string, error)
	// Progress gets a line as each long step starts, goes on and ends. It may be nil.
	Progress io.Writer
}

func (o Options) wants(extra string) bool { return slices.Contains(o.Extras, extra) }

// Set says where the parts are.
type Set struct {
	// BundleDirs is what bundle.Serve takes, in order of precedence.
	BundleDirs []string
	// BinDir holds kubectl and the ansible commands.
	BinDir string
	// RealRunc needs at most glibc and libseccomp.
	RealRunc string
	// Vars are the inventory variables that name the versions served and their sums.
	Vars map[string]any
	// CRIO says whether the mirror has CRI-O.
	CRIO bool
	// BusyboxImage is PATH:TAG, without a host.
	BusyboxImage string

	// These are set only where they were asked for.
	Ansible216Dir   string
	Etcd, APIServer string
	// E2E is a directory with e2e.test and ginkgo.
	E2E      string
	Emulator Emulator

	// upstreamCRIO is the archive that is served where the user supplies none.
	upstreamCRIO string
}

// DefaultCacheDir is $PINION_LAB_CACHE, or else pinion-lab in the user's cache directory.
func DefaultCacheDir() (string, error) {
	if dir := os.Getenv("PINION_LAB_CACHE"); dir != "" {
		return filepath.Abs(dir)
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("find a cache directory for the lab (set PINION_LAB_CACHE): %w", err)
	}
	return filepath.Join(dir, "pinion-lab"), nil
}

// Ensure makes the parts that the cache lacks and says where they all are. Several processes may
// call it at once, and a call that was interrupted is finished by the next.
func Ensure(ctx context.Context, opts Options) (*Set, error) {
	gather := fromRegistries
	if _, err := exec.LookPath("micromamba"); err != nil {
		s := settings.Defaults()
		s.KubeVersion = KubeVersion
		gather = upstream{settings: s, python: venv}.gather
	}
	return ensure(ctx, opts, gather)
}

func ensure(ctx context.Context, opts Options, gather func(context.Context, *cache, Options) (*Set, error)) (*Set, error) {
	for _, extra := range opts.Extras {
		if !slices.Contains(extras, extra) {
			return nil, fmt.Errorf("the lab has no extra %q; choose from %s", extra, strings.Join(extras, ", "))
		}
	}
	crio, err := findCRIO(opts.CRIOBundle)
	if err != nil {
		return nil, err
	}
	if opts.CacheDir == "" {
		if opts.CacheDir, err = DefaultCacheDir(); err != nil {
			return nil, err
		}
	}
	c := openCache(opts.CacheDir, opts.Progress)
	set, err := gather(ctx, c, opts)
	if err != nil {
		return nil, err
	}
	set.BusyboxImage, set.BundleDirs = BusyboxImage, slices.Concat(opts.Bundles, set.BundleDirs)
	if opts.Guest {
		if err := set.addEmulator(ctx, c); err != nil {
			return nil, err
		}
	}
	if opts.wants(ExtraSRIOV) {
		if err := set.addSRIOV(ctx, c); err != nil {
			return nil, err
		}
	}
	if err := set.serveRuntimes(ctx, c, opts.Runc, crio); err != nil {
		return nil, err
	}
	if set.Vars["file_checksums"], err = checksums(set.BundleDirs); err != nil {
		return nil, err
	}
	return set, nil
}

// checksums maps each file that the bundles serve to its sum.
func checksums(dirs []string) (map[string]string, error) {
	sums := map[string]string{}
	for _, dir := range slices.Backward(dirs) {
		b, err := bundle.Open(dir)
		if err != nil {
			return nil, err
		}
		for _, f := range b.Files {
			sums[f.Path] = f.SHA256
		}
	}
	return sums, nil
}
