package bootloader

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"pinion/pkg/base/kernelargs"
)

const (
	// maxLength is the longest command line on x86-64 and arm64. The kernel cuts a longer one short.
	maxLength = 2047
	// addedByGRUB is room for BOOT_IMAGE and root, which are in none of the settings.
	addedByGRUB = 128
	// tunedVariable stands for tuned's arguments in a boot entry.
	tunedVariable = "tuned_params"
)

// frame is the host's own part of one command line. Pinion's arguments go between its halves.
type frame struct {
	where         string
	before, after kernelargs.Line
}

// frameOf reads GRUB's settings, of which grub-mkconfig puts the line for default entries last.
func frameOf(where string, settings shellVariables) frame {
	read := func(name string) kernelargs.Line {
		return shellVariables{tunedVariable: "$" + tunedVariable}.grubArgs(strings.ReplaceAll(settings[name], "\n", " "))
	}
	return frame{where, read("GRUB_CMDLINE_LINUX"), read("GRUB_CMDLINE_LINUX_DEFAULT")}
}

// compose returns what the wish keeps of the host's arguments, and the whole line that the kernel would get.
func (w wish) compose(f frame, tuned kernelargs.Line) (kept, whole kernelargs.Line) {
	rivals := w.rivals(slices.Concat(f.before, f.after))
	half := func(args kernelargs.Line) (line kernelargs.Line) {
		for _, arg := range args.Without(rivals) {
			if strings.Contains(arg, tunedVariable) {
				line = append(line, tuned...)
			} else {
				line = append(line, arg)
			}
		}
		return line
	}
	before, after := half(f.before), half(f.after)
	kept = slices.Concat(before, after)
	return kept, slices.Concat(before.Append(kept.Missing(w.args)), after)
}

// clashesIn returns the host's arguments that contradict the wish by where they stand: those that would overrule
// one of its arguments, and page counts that it would give another size or silence.
func (w wish) clashesIn(frames []frame) (clashes kernelargs.Line) {
	for _, f := range frames {
		kept, whole := w.compose(f, nil)
		found := slices.Concat(overruling(whole, w.args), iommuOff(whole, w.args))
		if lostPages(kept, whole) != "" {
			for _, setting := range kept.Settings() {
				if kernelargs.Key(setting[0]) == "hugepages" {
					found = append(found, setting...)
				}
			}
		}
		clashes = append(clashes, clashes.Missing(found)...)
	}
	return clashes
}

// rehearse says how the line would fail the wish or the host, before any file has it.
func (w wish) rehearse(f frame, tuned kernelargs.Line) error {
	kept, whole := w.compose(f, tuned)
	if length := len(whole.String()) + addedByGRUB; length > maxLength {
		return fmt.Errorf("with the arguments in %s the command line would be about %d bytes, and the kernel takes %d: ask for CPUs in fewer ranges, or for fewer arguments",
			f.where, length, maxLength)
	}
	where := "with the arguments in " + f.where
	if lost := lostPages(kept, whole); lost != "" {
		return pagesError(where, whole, lost)
	}
	return w.checkOrder(entry{where, whole})
}

// checkOrder says which arguments of the wish a line has, but without their meaning.
func (w wish) checkOrder(e entry) error {
	for _, args := range w.sets {
		if later := overruling(e.args, args); len(later) > 0 {
			return fmt.Errorf("%s, %s comes after %s, and the kernel takes the last: remove one of the two", e.where, later[0], args.WithKeys(kernelargs.Key(later[0])))
		}
		if off := iommuOff(e.args, args); len(off) > 0 {
			return fmt.Errorf("%s, %s keeps the IOMMU off whatever follows it: remove it", e.where, off[0])
		}
		// A count without a size is of the host's default size.
		meant := slices.Concat(e.args.Without(w.args).WithKeys("default_hugepagesz"), args)
		if len(reservations(meant)) < len(args.WithKeys("hugepages")) {
			return pagesError(e.where, e.args, "all of its counts")
		}
		if lost := lostPages(meant, e.args); lost != "" {
			return pagesError(e.where, e.args, lost)
		}
	}
	return nil
}

func pagesError(where string, line kernelargs.Line, lost string) error {
	return fmt.Errorf("%s, the kernel would read %s, and not reserve %s: give each size once, as hugepagesz= and then hugepages=", where, line.WithKeys(pageKeys...), lost)
}

// repeatable are common arguments of which a later one adds to an earlier one. So do most of dracut's, which start with rd.
var repeatable = []string{"acpi_osi", "console", "dyndbg", "efi", "hugepages", "hugepagesz", "ip", "memmap", "modprobe.blacklist",
	"modules_load", "nameserver", "pci", "systemd.mask", "systemd.setenv", "systemd.wants", "video"}

// overruling returns the arguments of a line that follow one of args and undo it.
func overruling(line, args kernelargs.Line) (found kernelargs.Line) {
	for _, arg := range args {
		for _, later := range slices.Backward(line.WithKeys(kernelargs.Key(arg))) {
			if args.Has(later) {
				break
			}
			if undoes(later, arg) {
				found = append(found, later)
			}
		}
	}
	return found
}

// iommuOff returns the arguments of a line that keep off an IOMMU which args set up. Unlike intel_iommu=off, nothing
// later takes these back.
func iommuOff(line, args kernelargs.Line) kernelargs.Line {
	turnsOff := func(arg string) bool {
		_, value := kernelargs.Split(arg)
		return slices.Contains(strings.Split(value, ","), "off")
	}
	var keys []string
	for _, arg := range args.WithKeys("iommu", "intel_iommu", "amd_iommu") {
		if !turnsOff(arg) {
			keys = append(keys, "iommu", strings.TrimPrefix(kernelargs.Key(arg), "intel_"))
		}
	}
	return slices.DeleteFunc(slices.Clone(line.WithKeys(keys...)), func(arg string) bool { return !turnsOff(arg) })
}

func undoes(later, arg string) bool {
	key, value := kernelargs.Split(arg)
	_, other := kernelargs.Split(later)
	if key == "iommu" || key == "intel_iommu" || key == "amd_iommu" {
		// These are lists of options that add up, as igfx_off does to on.
		ours, theirs := strings.Split(value, ","), strings.Split(other, ",")
		return slices.Contains(ours, "off") != slices.Contains(theirs, "off") ||
			slices.Contains(ours, "pt") && slices.Contains(theirs, "nopt") || slices.Contains(ours, "nopt") && slices.Contains(theirs, "pt")
	}
	return value != "" && other != "" && !slices.Contains(repeatable, key) && !strings.HasPrefix(key, "rd.")
}

var pageKeys = []string{"default_hugepagesz", "hugepagesz", "hugepages"}

// lostPages names pages that part reserves by itself and the whole line does not, or is "".
func lostPages(part, whole kernelargs.Line) string {
	meant, got := reservations(part), reservations(whole)
	for _, size := range slices.Sorted(maps.Keys(meant)) {
		if got[size] != meant[size] {
			return meant[size] + " " + size
		}
	}
	return ""
}

// reservations maps each size of page to its count, reading the line as mm/hugetlb.c does. A count belongs to the size
// that was last introduced, or with none to the default size, even one that is named later. A second count is ignored.
func reservations(line kernelargs.Line) map[string]string {
	const unsized = "the default size"
	counts, known := map[string]string{}, map[string]bool{}
	current, counted, defaultSize, valid := unsized, "", "", true
	settle := func(size string) {
		if count, ok := counts[unsized]; ok {
			counts[size] = count
			delete(counts, unsized)
		}
	}
	for _, arg := range line.WithKeys(pageKeys...) {
		key, value := kernelargs.Split(arg)
		switch size := pagesOf(value); {
		case key == "hugepages":
			if valid && current != counted {
				counts[current], counted = value, current
			}
			valid = true
		case key == "hugepagesz":
			if valid = !known[size] || size == defaultSize && counts[size] == ""; valid {
				known[size], current = true, size
			}
		case defaultSize != "":
			valid = false
		default:
			if !known[size] {
				current = size
			}
			known[size], defaultSize, valid = true, size, true
			settle(size)
		}
	}
	settle(pagesOf(usualPageSize))
	return counts
}
