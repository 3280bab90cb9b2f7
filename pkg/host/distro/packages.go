package distro

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"pinion/pkg/base/names"
	"pinion/pkg/base/ordered"
	"pinion/pkg/base/problem"
	"pinion/pkg/config/catalog"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/host/selinux"
)

// packageRecord says which packages Pinion brought, so that a reset removes those and no others.
type packageRecord struct {
	Added []string `json:"added"`
	// Before and Wanted are set while an installation is under way.
	Before []string `json:"before,omitempty"`
	Wanted []string `json:"wanted,omitempty"`
}

const packageState = "packages"

// Missing lists the packages that a host of this engine still needs.
func Missing(h *host.Host, s settings.Host, engine string, system OS) (packages []string) {
	node := s.CatalogWith(engine)
	node.AppArmor, node.SELinux = AppArmor(h), selinux.Enabled(h)
	if !s.EtcdOnly() {
		packages = strings.Fields(ExtraModules(h, system))
	}
	for _, p := range node.Packages() {
		if h.Which(p.Program) == "" && !slices.ContainsFunc(p.Or, h.Exists) && (p.Unless == nil || !p.Unless(system.Family, system.ID, system.Version)) {
			packages = append(packages, p.Names(system.Family)...)
		}
	}
	return packages
}

func environment(s settings.Host) []string {
	env := []string{"DEBIAN_FRONTEND=noninteractive", "NEEDRESTART_MODE=l"}
	for name, value := range map[string]string{"http_proxy": s.HTTPProxy, "https_proxy": s.HTTPSProxy, "no_proxy": s.NoProxy} {
		if value != "" {
			env = append(env, name+"="+value)
		}
	}
	return env
}

func apt(args ...string) []string {
	return append([]string{"apt-get", "--quiet", "--yes", "--no-install-recommends", "-o", "DPkg::Lock::Timeout=300",
		"-o", "Dpkg::Options::=--force-confold", "-o", "Acquire::Retries=2"}, args...)
}

// lockHeld is how dpkg, apt and rpm say that another is at work, as automatic updates are after a boot. dnf waits by itself.
var lockHeld = regexp.MustCompile(`Could not get lock|lock was locked by|is locked by another|can't create transaction lock`)

// patiently runs a package manager's command, and waits for ten minutes while another holds its lock.
func patiently(h *host.Host, s settings.Host, argv ...string) error {
	for deadline := time.Now().Add(10 * time.Minute); ; time.Sleep(time.Second) {
		_, err := h.QueryCommand(host.Command{Argv: argv, Env: environment(s), Timeout: 30 * time.Minute})
		if err == nil || !lockHeld.MatchString(err.Error()) || time.Now().After(deadline) {
			return err
		}
	}
}

// CheckPackages names the missing packages that the host's repositories cannot provide. It changes nothing.
func CheckPackages(h *host.Host, s settings.Host, engine string, system OS) problem.List {
	return CheckAvailable(h, s, system, Missing(h, s, engine, system))
}

// CheckAvailable does the same for any packages.
func CheckAvailable(h *host.Host, s settings.Host, system OS, packages []string) (problems problem.List) {
	var err error
	switch {
	case len(packages) == 0:
	case system.Family == catalog.Debian:
		err = simulateApt(h, s, packages)
	default:
		for _, name := range slices.DeleteFunc(slices.Clone(packages), catalog.FromVendor) {
			if _, failure := h.QueryCommand(host.Command{Argv: []string{"dnf", "--quiet", "list", name}, Env: environment(s)}); failure != nil {
				err = failure
			}
		}
	}
	if err != nil {
		problems.Add("", "install them, or give the host a package repository that has them",
			"the packages %s are missing and cannot be installed: %v", strings.Join(packages, ", "), err)
	}
	return problems
}

func simulateApt(h *host.Host, s settings.Host, packages []string) error {
	simulate := append([]string{"--simulate", "install"}, packages...)
	noCache := []string{"-o", "Dir::Cache::pkgcache=", "-o", "Dir::Cache::srcpkgcache="}
	if _, err := h.Query(apt(slices.Concat(noCache, simulate)...)...); err == nil {
		return nil
	}
	// The host's lists may be old or absent, so ask again with fresh ones kept aside.
	lists, err := os.MkdirTemp("", "pinion-apt")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(lists) }()
	aside := append([]string{"-o", "Dir::State::Lists=" + lists, "-o", "APT::Sandbox::User=root"}, noCache...)
	// One dead repository fails the update, and the simulation shows whether that matters.
	_, _ = h.QueryCommand(host.Command{Argv: apt(append(aside, "update")...), Env: environment(s)})
	_, err = h.Query(apt(slices.Concat(aside, simulate)...)...)
	return err
}

// InstallPackages installs what Missing lists, and finishes an installation that was interrupted.
func InstallPackages(h *host.Host, s settings.Host, engine string, system OS) error {
	return InstallUntilReset(h, s, system, Missing(h, s, engine, system)...)
}

// InstallUntilReset does the same for any packages.
func InstallUntilReset(h *host.Host, s settings.Host, system OS, packages ...string) error {
	h = h.As("packages")
	var record packageRecord
	if _, err := h.LoadState(packageState, &record); err != nil {
		return err
	}
	interrupted := record.Wanted != nil
	record.Wanted = ordered.Unique(packages, record.Wanted)
	if len(record.Wanted) == 0 {
		return nil
	}
	if err := prepareFor(h, s, system, record.Wanted); err != nil {
		return err
	}
	return h.Log.Do("install the packages "+strings.Join(record.Wanted, ", "), func() (err error) {
		if !interrupted {
			if record.Before, err = installed(h, system); err != nil {
				return err
			}
		}
		if err := h.SaveState(packageState, record); err != nil {
			return err
		}
		if err := install(h, s, system, record.Wanted, interrupted); err != nil {
			return err
		}
		added, err := record.all(h, system)
		if err != nil {
			return err
		}
		return h.SaveState(packageState, packageRecord{Added: added})
	})
}

// Install installs a package that a reset leaves to the caller.
func Install(h *host.Host, s settings.Host, system OS, name string) error {
	return h.Log.Do("install the package "+name, func() error { return install(h, s, system, []string{name}, true) })
}

func install(h *host.Host, s settings.Host, system OS, packages []string, interrupted bool) error {
	argv := []string{"dnf", "--assumeyes", "--setopt=install_weak_deps=False", "install"}
	if system.Family == catalog.Debian {
		// The installation below reports whatever matters of a failure in these two.
		if interrupted {
			_ = patiently(h, s, "dpkg", "--force-confold", "--configure", "--pending")
		}
		_ = patiently(h, s, apt("update")...)
		argv = apt("--fix-broken", "install")
	}
	if err := patiently(h, s, append(argv, packages...)...); err != nil {
		return fmt.Errorf("installing packages: %w", err)
	}
	return nil
}

// Purge removes the installed packages that match, in all their versions.
func Purge(h *host.Host, system OS, matches func(name string) bool) error {
	all, err := installed(h, system)
	doomed := ordered.Unique(slices.DeleteFunc(all, func(name string) bool { return !matches(name) }))
	if err != nil || len(doomed) == 0 {
		return err
	} else if system.Family == catalog.RHEL {
		doomed = append([]string{"--allmatches"}, doomed...)
	}
	return purge(h, system, doomed)
}

func purge(h *host.Host, system OS, packages []string) error {
	argv := []string{"rpm", "--erase"}
	if system.Family == catalog.Debian {
		argv = []string{"dpkg", "--purge"}
	}
	argv = append(argv, packages...)
	return h.Log.Do("run "+strings.Join(argv, " "), func() error { return patiently(h, settings.Host{}, argv...) })
}

func prepareFor(h *host.Host, s settings.Host, system OS, packages []string) error {
	if slices.Contains(packages, "haproxy") {
		// Pinion runs HAProxy under a unit of its own, and the package would start a second one.
		if _, err := h.Symlink(names.UnitDir+"/haproxy.service", "/dev/null"); err != nil {
			return err
		}
	}
	if system.Family != catalog.RHEL || !slices.ContainsFunc(packages, catalog.FromVendor) {
		return nil
	}
	_, err := h.WriteSecret(s.VendorRepository(system.ID))
	return err
}

// all lists the packages that Pinion added, with those of an unfinished installation.
func (r packageRecord) all(h *host.Host, system OS) ([]string, error) {
	now, err := installed(h, system)
	return slices.DeleteFunc(now, func(name string) bool {
		return !slices.Contains(r.Added, name) && (r.Wanted == nil || slices.Contains(r.Before, name))
	}), err
}

func installed(h *host.Host, system OS) ([]string, error) {
	argv := []string{"rpm", "--query", "--all", "--queryformat", "%{NAME}\n"}
	if system.Family == catalog.Debian {
		argv = []string{"dpkg-query", "--show", "--showformat=${Package}\n"}
	}
	out, err := h.Query(argv...)
	return strings.Fields(out), err
}

// Added lists the installed packages that Pinion brought.
func Added(h *host.Host, system OS) ([]string, error) {
	var record packageRecord
	if found, err := h.LoadState(packageState, &record); !found {
		return nil, err
	}
	return record.all(h, system)
}

// RemovePackages removes the packages that Pinion brought, and returns those that it was told to keep. It never takes
// another package along: where one has come to depend on them, they stay, with a warning.
func RemovePackages(h *host.Host, system OS, keep func(name string) bool) (kept []string, err error) {
	added, err := Added(h, system)
	kept = slices.DeleteFunc(slices.Clone(added), func(name string) bool { return !keep(name) })
	if added = slices.DeleteFunc(added, keep); err != nil || len(added) == 0 {
		return kept, err
	}
	if err := purge(h, system, added); err != nil {
		h.Log.Warn("some packages that Pinion installed stay: %v", err)
	}
	return kept, h.DropState(packageState)
}
