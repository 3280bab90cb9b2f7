package bootloader

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"pinion/pkg/base/render"
	"pinion/pkg/host"
)

// KernelDropIn is read after a hoster's or an installer's, and before the one with Pinion's arguments.
const KernelDropIn = dropInDir + "/zy-pinion-kernel.cfg"

// Kernel is one that the bootloader can start.
type Kernel struct {
	// Release is as uname -r shows it, and entry is GRUB's name for it.
	Release, entry string
}

var (
	debianEntry = regexp.MustCompile(`^gnulinux-(.+)-advanced-(.+)$`)
	blsVersion  = regexp.MustCompile(`(?m)^version\s+(\S+)`)
)

// Kernels lists them, the newest first.
func Kernels(h *host.Host) (kernels []Kernel) {
	if Detect(h) == BLS {
		for _, file := range h.List(entriesDir, "*.conf") {
			if match := blsVersion.FindStringSubmatch(h.Text(file)); match != nil && !strings.Contains(match[1], "rescue") {
				kernels = append(kernels, Kernel{match[1], strings.TrimSuffix(filepath.Base(file), ".conf")})
			}
		}
		padded := func(k Kernel) string {
			return digits.ReplaceAllStringFunc(k.Release, func(number string) string { return fmt.Sprintf("%020s", number) })
		}
		slices.SortFunc(kernels, func(a, b Kernel) int { return strings.Compare(padded(b), padded(a)) })
		return kernels
	}
	for _, top := range parseMenu(h.Text(debianConfig)) {
		for _, item := range append(top.children, top) {
			if match := debianEntry.FindStringSubmatch(item.id); match != nil && item == top {
				kernels = append(kernels, Kernel{match[1], item.id})
			} else if match != nil {
				kernels = append(kernels, Kernel{match[1], top.id + ">" + item.id})
			}
		}
	}
	return kernels
}

var digits = regexp.MustCompile(`[0-9]+`)

// CheckBootOnce returns why the host cannot try a kernel for one boot.
func CheckBootOnce(h *host.Host) error {
	probe, environment := "grub-probe", "/boot/grub/grubenv"
	switch loader := Detect(h); loader {
	case GRUB:
	case BLS:
		probe, environment = "grub2-probe", "/boot/grub2/grubenv"
	default:
		return errors.New("a kernel can be tried only in Debian's GRUB or in GRUB with boot loader entries, and this host has " + loader)
	}
	abstraction, err := h.Query(probe, "--target=abstraction", environment)
	system, systemErr := h.Query(probe, "--target=fs", environment)
	if err := errors.Join(err, systemErr); err != nil {
		return err
	}
	if abstraction, system = strings.TrimSpace(abstraction), strings.TrimSpace(system); abstraction != "" || system == "btrfs" || system == "zfs" {
		return fmt.Errorf("GRUB cannot write to /boot, which is %s, so it would try a kernel that fails again and again", strings.Join(strings.Fields(system+" "+abstraction), " on "))
	}
	return nil
}

// BootOnce has the next boot, and no later one, start a kernel.
func BootOnce(h *host.Host, k Kernel) error {
	return errors.Join(h.Run(map[string]string{GRUB: "grub-reboot", BLS: "grub2-reboot"}[Detect(h)], k.entry), h.Run("sync", "--file-system", "/boot"))
}

// CancelBootOnce takes that back.
func CancelBootOnce(h *host.Host) error {
	return h.Run(map[string]string{GRUB: "grub-editenv", BLS: "grub2-editenv"}[Detect(h)], "-", "unset", "next_entry")
}

// Prefer makes the newest kernel the default whose release matches a pattern, or with other that does not. The pattern is also grep's,
// so that Debian's GRUB follows later updates. An empty one takes the preference back.
func Prefer(h *host.Host, pattern string, other bool) error {
	kernels, matches := Kernels(h), regexp.MustCompile(pattern)
	i := slices.IndexFunc(kernels, func(k Kernel) bool { return matches.MatchString(k.Release) != other })
	if i < 0 {
		return errors.New("the boot menu has no such kernel")
	}
	k, loader := kernels[i], Detect(h)
	if loader == BLS {
		if pattern == "" || environment(h, "/boot/grub2/grubenv")["saved_entry"] == k.entry {
			return nil
		}
		return h.Run("grub2-set-default", k.entry)
	}
	stale, err := writePreference(h, k, pattern, other)
	if err != nil || !stale && strings.Contains(h.Text(debianConfig), `set default="`+k.entry+`"`) {
		return err
	}
	return errors.Join(h.Run("update-grub"), h.Run("sync", "--file-system", "/boot"))
}

// writePreference uses no ledger: a reset must not take the file from a host that would then boot the wrong kernel.
func writePreference(h *host.Host, k Kernel, pattern string, other bool) (changed bool, err error) {
	if pattern == "" {
		_, err = h.Delete(KernelDropIn)
		return true, err
	}
	before, after, _ := strings.Cut(k.entry, "gnulinux-"+k.Release+"-advanced-")
	text, err := render.Template(templates, "kernel.cfg", map[string]any{"Pattern": pattern, "Other": other, "Submenu": before, "Device": after})
	if err == nil {
		err = h.Mkdir(dropInDir, 0o755)
	}
	if err != nil {
		return false, err
	}
	return h.EditFile(KernelDropIn, text)
}
