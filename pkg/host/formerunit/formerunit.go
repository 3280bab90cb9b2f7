// Package formerunit keeps the limits, the environment and the like of another installer's unit, when Pinion's replaces it.
package formerunit

import (
	"strings"

	"github.com/coreos/go-systemd/v22/unit"

	"pinion/pkg/base/names"
	"pinion/pkg/config/live"
	"pinion/pkg/host"
)

// Unit is one in /etc/systemd/system. Usual has the beginnings of the lines that Pinion's says too, in its own way.
type Unit struct {
	Name  string
	Usual []string
}

// dropIn comes first, so that the operator's own still override it.
func (u Unit) dropIn() string { return names.UnitDir + "/" + u.Name + ".d/00-before-pinion.conf" }

func (u Unit) others(h *host.Host) (found []*unit.UnitOption) {
	if h.HasRun(u.Name) {
		return nil
	}
	options, _ := unit.DeserializeOptions(strings.NewReader(h.Text(names.UnitDir+"/"+u.Name) + "\n")) // systemd skips what it cannot read too.
	for _, o := range options {
		usual := o.Section == "Install"
		for _, start := range append([]string{"Description=", "Documentation=", "ExecStart=", "Restart", "StartLimit"}, u.Usual...) {
			usual = usual || strings.HasPrefix(o.Name+"="+o.Value, start)
		}
		// An order among units is Pinion's to give.
		if !usual && o.Name != "After" && o.Name != "Wants" {
			found = append(found, o)
		}
	}
	return found
}

// Compare lists what Keep would keep.
func (u Unit) Compare(h *host.Host) (found live.Differences) {
	for _, o := range u.others(h) {
		d := live.Difference{Part: u.Name, Setting: o.Name, Live: o.Value, Wanted: "in " + u.dropIn(), Fate: live.Carried}
		if o.Name == "Environment" {
			d.Live, _, _ = strings.Cut(strings.Trim(o.Value, `"`), "=") // Its value may be a secret.
		}
		found = append(found, d)
	}
	return found
}

// Keep comes before the unit is claimed.
func (u Unit) Keep(h *host.Host) error {
	text := ""
	for _, o := range u.others(h) {
		if section := "[" + o.Section + "]\n"; !strings.Contains(text, section) {
			text += section
		}
		text += o.Name + "=" + o.Value + "\n"
	}
	if text == "" {
		return nil
	}
	_, err := h.WriteSecret(u.dropIn(), []byte("# What the unit had before Pinion. It is yours to edit.\n"+text))
	return err
}
