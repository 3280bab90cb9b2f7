package sriov

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"pinion/pkg/base/names"
	"pinion/pkg/base/render"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/feature"
	"pinion/pkg/network/sriov/layout"
)

//go:embed templates
var templates embed.FS

const (
	binary     = names.BinDir + "/" + Program
	bootUnit   = "pinion-sriov.service"
	reportUnit = "pinion-sriov-report.service"
	udevRules  = "70-pinion-sriov.rules"
)

// udev is no unit. Its record says which rules udev has read.
var udev = host.Service{Unit: "sriov-udev", Inputs: []string{"/etc/udev/rules.d/" + udevRules}}

// writeFiles comes before the VFs are made, which no network manager may then take.
func (c transition) writeFiles(p feature.Pass) error {
	source, err := p.Binary(Program)
	if err != nil {
		return err
	}
	if _, err := c.Install(binary, source); err != nil {
		return err
	}
	if err := c.writeJSON(layout.Path, c.want); err != nil {
		return err
	}
	for path, name := range map[string]string{names.UnitDir + "/" + bootUnit: bootUnit, names.UnitDir + "/" + reportUnit: reportUnit, udev.Inputs[0]: udevRules} {
		text, err := render.Template(templates, name, map[string]any{"Binary": binary, "Ports": c.want.Ports})
		if err == nil {
			_, err = c.WriteFile(path, text, 0o644)
		}
		if err != nil {
			return err
		}
	}
	if stale, err := c.Stale(udev); err != nil || !stale {
		return err
	}
	if err := c.reloadUdev(); err != nil {
		return err
	}
	return c.MarkFresh(udev)
}

func (c transition) writeJSON(path string, value any) error {
	data, _ := json.MarshalIndent(value, "", " ") // It holds only texts and numbers.
	_, err := c.WriteFile(path, append(data, '\n'), 0o644)
	return err
}

func (c transition) reloadUdev() error {
	return errors.Join(c.Run("udevadm", "control", "--reload"), c.Run("udevadm", "trigger", "--action=change", "--subsystem-match=net", "--attr-match=device/physfn"))
}

// startServices leaves the boot's unit to the next boot: it changes VFs whoever holds them.
func (c transition) startServices() error {
	if err := c.EnableService(bootUnit); err != nil {
		return err
	}
	return c.EnsureService(host.Service{Unit: reportUnit, Inputs: []string{binary, names.UnitDir + "/" + reportUnit}})
}

// awaitBoot keeps a run that follows a reboot from meeting half-made VFs.
func awaitBoot(h *host.Host) error {
	return h.Await(bootUnit+" to end", 10*time.Minute, func(context.Context) error {
		if job, _ := h.Query("systemctl", "show", "--value", "--property=Job", bootUnit); strings.TrimSpace(job) != "" {
			return errors.New("it is making the VFs")
		}
		return nil
	})
}

func (c transition) removeFiles() error {
	if err := c.withdraw(); err != nil {
		return err
	}
	if _, err := c.Undo(); err != nil || !c.HasRun(udev.Unit) {
		return err
	}
	return errors.Join(c.reloadUdev(), c.DropState("services/"+udev.Unit))
}
