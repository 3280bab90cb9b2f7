package image

import (
	"context"
	_ "embed"
	"path/filepath"
	"strings"

	"pinion/internal/lab/command"
	"pinion/internal/lab/store"
)

// The accounts on every node, besides root.
const (
	// SudoUser may use sudo without a password.
	SudoUser = "lab"
	// PasswordUser must give sudo SudoPassword.
	PasswordUser = "labpw"
	// SudoPassword opens no login: sshd takes keys only.
	SudoPassword = "pinion-lab"
)

const suite = "trixie"

var (
	// installed is all that a bare node has. The libraries are for runc and crun.
	installed = []string{
		"systemd", "systemd-sysv", "dbus", "openssh-server", "sudo", "iproute2", "procps", "ca-certificates", "kmod",
		"libseccomp2", "libyajl2",
	}
	// offered is what the apt repository holds, with its dependencies: first
	// what Pinion installs, then what tests and other installers need.
	offered = []string{
		"iptables", "nftables", "conntrack", "haproxy", "docker.io", "docker-cli", "irqbalance", "ipset", "ipvsadm", "chrony", "apparmor",
		"curl", "ethtool", "iputils-ping", "python3", "python3-apt", "socat", "bird2", "linuxptp",
		"firewalld", "ufw", "squid-openssl", "openssl", "network-manager", "tuned", "systemd-resolved", "rt-tests", "linux-image-rt-amd64",
	}

	//go:embed customize.sh
	customizeScript string
	//go:embed repository.sh
	repositoryScript string
)

// Base is the cached root file system and the repository that goes with it.
type Base struct {
	// Root is the file system of a bare node.
	Root string
	// Repository is a flat, signed apt repository, with its public key in key.gpg.
	Repository string
}

func baseRecipe() []string {
	return []string{suite, strings.Join(installed, ","), strings.Join(offered, ","), customizeScript, repositoryScript}
}

// HasBase says whether Base has nothing to build.
func (c Cache) HasBase() bool { return store.Has(c.path("node", baseRecipe())) }

// Base returns the node image, building it if the cache lacks it.
func (c Cache) Base(ctx context.Context) (Base, error) {
	dir, err := c.entry(ctx, "node", "building the node image and its apt repository", baseRecipe(), func(ctx context.Context, dir string) error {
		return bootstrap(ctx, dir, installed, customizeScript, repositoryScript)
	})
	return Base{Root: filepath.Join(dir, "root"), Repository: filepath.Join(dir, "apt")}, err
}

// bootstrap installs packages under dir/root, then runs each script with that root as its argument.
func bootstrap(ctx context.Context, dir string, packages []string, scripts ...string) error {
	// In a mount namespace of its own, a killed mmdebstrap cannot leave /dev and /sys mounted in the cache.
	args := []string{
		"--mount", "mmdebstrap", "--variant=apt", "--include=" + strings.Join(packages, ","),
		"--dpkgopt=force-unsafe-io",
		"--dpkgopt=path-exclude=/usr/share/doc/*",
		"--dpkgopt=path-exclude=/usr/share/man/*",
		"--dpkgopt=path-exclude=/usr/share/locale/*",
	}
	for _, script := range scripts {
		args = append(args, "--customize-hook="+script)
	}
	env := []string{"LAB_OFFERED=" + strings.Join(offered, " "), "LAB_REPOSITORY=" + filepath.Join(dir, "apt"),
		"LAB_SUDO_USER=" + SudoUser, "LAB_PASSWORD_USER=" + PasswordUser, "LAB_PASSWORD=" + SudoPassword}
	_, err := command.In(ctx, "", env, "unshare", append(args, suite, filepath.Join(dir, "root"))...)
	return err
}
