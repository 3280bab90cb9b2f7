package bootloader

import (
	"regexp"
	"slices"
	"strings"

	"pinion/pkg/host"
	"pinion/pkg/host/distro"
)

// The bootloaders that Pinion edits.
const (
	// GRUB is Debian's and Ubuntu's, which reads drop-ins.
	GRUB = "grub"
	// BLS is the RHEL family's GRUB, with a Boot Loader Specification entry for each kernel.
	BLS = "bls"
	// GRUB2 is the RHEL family's GRUB with BLS turned off.
	GRUB2 = "grub2"
)

// The bootloaders that Pinion recognises and leaves to the operator.
const (
	SystemdBoot = "systemd-boot"
	OSTree      = "ostree"
	None        = "none"
)

const (
	defaultsFile = "/etc/default/grub"
	dropInDir    = "/etc/default/grub.d"
	debianConfig = "/boot/grub/grub.cfg"
	grub2Config  = "/boot/grub2/grub.cfg"
	entriesDir   = "/boot/loader/entries"
	loaderInfo   = "/sys/firmware/efi/efivars/LoaderInfo-4a67b082-0a4c-41cf-b6c7-440b29bb8c4f"
)

var blsCommand = regexp.MustCompile(`(?m)^\s*blscfg\b`)

// Detect names the host's bootloader.
func Detect(h *host.Host) string {
	hasEntries := len(h.List(entriesDir, "*.conf")) > 0
	debian := !distro.Read(h).Like("rhel", "fedora", "centos", "suse") && !h.Exists("/boot/grub2")
	switch {
	case h.Exists("/run/ostree-booted") || len(h.List(entriesDir, "ostree-*.conf")) > 0:
		return OSTree
	case usesSystemdBoot(h):
		return SystemdBoot
	case hasEntries && (!debian || !h.Exists(debianConfig)) && readsEntries(h):
		return BLS
	case !h.Exists(defaultsFile) && !h.Exists(dropInDir):
		return None
	// An image may be edited before its GRUB is installed, but a live host needs the generator and its output.
	case debian && (h.Exec == nil || h.Which("update-grub") != "" && h.Exists(debianConfig)):
		return GRUB
	case !debian && h.Exists(defaultsFile) && (h.Exec == nil || h.Which("grub2-mkconfig") != "" && mainConfig(h) != ""):
		return GRUB2
	}
	return None
}

// Editable reports whether Pinion can set the arguments of that bootloader.
func Editable(bootloader string) bool { return slices.Contains([]string{GRUB, BLS, GRUB2}, bootloader) }

func usesSystemdBoot(h *host.Host) bool {
	// The variable is UTF-16, and names whichever loader really started this boot.
	if info := strings.ReplaceAll(h.Text(loaderInfo), "\x00", ""); info != "" {
		return strings.Contains(info, "systemd-boot")
	}
	if h.Exists(debianConfig) || mainConfig(h) != "" {
		return false
	}
	return slices.ContainsFunc([]string{"/boot", "/boot/efi", "/efi"}, func(esp string) bool {
		return h.Exists(esp+"/loader/loader.conf") || h.Exists(esp+"/EFI/systemd")
	})
}

func readsEntries(h *host.Host) bool {
	if config := mainConfig(h); config != "" {
		return blsCommand.MatchString(h.Text(config))
	}
	variables := shellVariables{}
	variables.source(h.Text(defaultsFile))
	return variables["GRUB_ENABLE_BLSCFG"] != "false"
}

// mainConfig returns the RHEL family's grub.cfg that holds the menu, or "". On the EFI partition of release 8 that is
// the real file; from release 9 it is a stub that loads the one in /boot, and must never be generated over.
func mainConfig(h *host.Host) string {
	var candidates []string
	for _, vendor := range h.List("/boot/efi/EFI", "*") {
		candidates = append(candidates, vendor+"/grub.cfg")
	}
	if h.Exists("/sys/firmware/efi") {
		candidates = append(candidates, grub2Config)
	} else {
		candidates = slices.Insert(candidates, 0, grub2Config)
	}
	for _, path := range candidates {
		if text := h.Text(path); blsCommand.MatchString(text) || len(parseMenu(text)) > 0 {
			return path
		}
	}
	return ""
}
