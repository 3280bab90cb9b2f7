package bootloader

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"pinion/pkg/base/kernelargs"
	"pinion/pkg/host"
)

const tunedFile = "/etc/tuned/bootcmdline"

// tunedArgs returns what the active tuned profile adds to the boot entries. That is nothing once their
// $tuned_params has been lost, as happens when a tool replaces GRUB's files.
func tunedArgs(h *host.Host) kernelargs.Line {
	paths := append(h.List(dropInDir, "*.cfg"), defaultsFile)
	if Detect(h) == BLS {
		paths = h.List(entriesDir, "*.conf")
	}
	if !slices.ContainsFunc(paths, func(path string) bool { return strings.Contains(h.Text(path), "tuned_params") }) {
		return nil
	}
	return tunedProfileArgs(h)
}

// tunedProfileArgs returns the arguments that the active profile asks for, which say how it would divide the CPUs.
func tunedProfileArgs(h *host.Host) kernelargs.Line {
	variables := shellVariables{}
	variables.source(h.Text(tunedFile))
	return kernelargs.Parse(variables["TUNED_BOOT_CMDLINE"])
}

func tunedProfile(h *host.Host) string { return h.Text("/etc/tuned/active_profile") }

func tunedSource(h *host.Host) string {
	if profile := tunedProfile(h); profile != "" {
		return fmt.Sprintf("the tuned profile %s in %s", profile, tunedFile)
	}
	return "tuned in " + tunedFile
}

// stopTuned turns the whole profile off, since it also moves interrupts and processes by its own idea of the pools.
func stopTuned(h *host.Host, rec *record) error {
	if h.Exec == nil {
		return fmt.Errorf("%s cannot be replaced under another root: run tuned-adm off there first", tunedSource(h))
	}
	rec.TunedProfile = cmp.Or(tunedProfile(h), rec.TunedProfile)
	if err := rec.save(h); err != nil {
		return err
	}
	return h.Run("tuned-adm", "off")
}

// resumeTuned brings back the profile that stopTuned turned off, unless the operator has chosen another since.
func resumeTuned(h *host.Host, rec *record) error {
	if rec.TunedProfile != "" && tunedProfile(h) == "" && h.Which("tuned-adm") != "" {
		if err := h.Run(append([]string{"tuned-adm", "profile"}, strings.Fields(rec.TunedProfile)...)...); err != nil {
			return err
		}
	}
	rec.TunedProfile = ""
	return nil
}
