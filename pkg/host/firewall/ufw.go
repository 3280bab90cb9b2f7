package firewall

import (
	"regexp"
	"strings"

	"pinion/pkg/base/render"
	"pinion/pkg/host"
)

// ufwFiles come after the operator's own rules, so a denial of theirs still holds. ufw's command takes a second for three rules.
var ufwFiles = map[string]string{"ipv4": "/etc/ufw/after.rules", "ipv6": "/etc/ufw/after6.rules"}

var ufwEnabled, ufwBlock = regexp.MustCompile(`(?mi)^ENABLED=["']?yes`), regexp.MustCompile(`(?s)# BEGIN Pinion\n.*?# END Pinion\n`)

var ufw = backend{
	on: func(h *host.Host) bool {
		return ufwEnabled.MatchString(h.Text("/etc/ufw/ufw.conf")) && h.Which("ufw") != ""
	},
	write:  writeBlocks,
	reload: func(h *host.Host) error { return h.Run("ufw", "reload") },
	files:  host.Service{Unit: "firewall-ufw", Inputs: []string{ufwFiles["ipv4"], ufwFiles["ipv6"]}},
}

func writeBlocks(h *host.Host, r *Rules) error {
	for i, name := range []string{"ipv4", "ipv6"} {
		text, err := h.ReadOptional(ufwFiles[name])
		if err != nil {
			return err
		} else if text == nil {
			continue
		}
		var block []byte
		if r != nil {
			if block, err = render.Template(templates, "ufw.rules", r.families()[i]); err != nil {
				return err
			}
		}
		wanted := ufwBlock.ReplaceAllLiteral(text, block)
		if r != nil && !ufwBlock.Match(text) {
			wanted = append([]byte(strings.TrimSuffix(string(text), "\n")+"\n"), block...)
		}
		if _, err := h.EditFile(ufwFiles[name], wanted); err != nil {
			return err
		}
	}
	return nil
}
