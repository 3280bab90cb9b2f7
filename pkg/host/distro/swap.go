package distro

import (
	"regexp"
	"strconv"
	"strings"

	"pinion/pkg/base/names"
	"pinion/pkg/base/problem"
	"pinion/pkg/host"
)

// swapTarget is what turns on the swap of fstab, of zram and of a partition's type at boot.
const swapTarget = names.UnitDir + "/swap.target"

// MemoryKiB returns a line of /proc/meminfo, or 0.
func MemoryKiB(h *host.Host, name string) (kib int) {
	if match := regexp.MustCompile(`(?m)^` + name + `: +(\d+)`).FindStringSubmatch(h.Text("/proc/meminfo")); match != nil {
		kib, _ = strconv.Atoi(match[1])
	}
	return kib
}

func swapIsOn(h *host.Host) bool { return strings.Contains(h.Text("/proc/swaps"), "\n") }

// CheckSwap refuses to turn swap off where the kernel would kill a program for it.
func CheckSwap(h *host.Host, off bool) (problems problem.List) {
	if used := MemoryKiB(h, "SwapTotal") - MemoryKiB(h, "SwapFree"); off && swapIsOn(h) && used > MemoryKiB(h, "MemAvailable")/2 {
		problems.Add("kubelet_fail_swap_on", "stop what uses it, or set this to false", "swap is to be turned off, and holds %d MiB, for which memory has too little room", used>>10)
	}
	return problems
}

// KeepSwapOff turns swap off, now and at every boot, or lets it come back with the next.
func KeepSwapOff(h *host.Host, off bool) (err error) {
	if h = h.As("kernel"); !off {
		_, err = h.Restore(swapTarget)
	} else if _, err = h.Symlink(swapTarget, "/dev/null"); err == nil && swapIsOn(h) {
		err = h.Run("swapoff", "--all")
	}
	return err
}
