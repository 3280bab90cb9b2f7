package lab

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/uuid"

	"pinion/pkg/base/atomicfile"
)

// seed writes to dir the files that make the shared image this node, as an
// installer would: its name, its keys, its resolver and its apt source.
func (m *machine) seed(dir string) error {
	type file struct {
		text, from string
		mode       os.FileMode
	}
	files := map[string]file{
		"etc/hostname":         {text: m.node.Name + "\n"},
		"etc/hosts":            {text: fmt.Sprintf("127.0.0.1 localhost\n::1 localhost\n%s %s\n", m.node.Address(), m.node.Name)},
		"etc/machine-id":       {text: strings.ReplaceAll(uuid.NewString(), "-", "") + "\n"},
		"etc/resolv.conf":      {text: "nameserver " + Gateway + "\n"},
		"etc/apt/sources.list": {text: "deb [signed-by=/etc/apt/keyrings/lab.gpg] http://" + MirrorHost + "/apt ./\n"},
		// A pod that ignores SIGTERM would hold every reboot up for 90 seconds.
		"etc/systemd/system.conf.d/lab.conf": {text: "[Manager]\nDefaultTimeoutStopSec=8s\n"},

		"etc/apt/keyrings/lab.gpg":         {from: filepath.Join(m.supplies.Base.Repository, "key.gpg")},
		"etc/ssh/authorized_keys":          {from: m.lab.clientKey() + ".pub"},
		"etc/ssh/ssh_host_ed25519_key":     {from: m.lab.hostKey(m.node), mode: 0o600},
		"etc/ssh/ssh_host_ed25519_key.pub": {from: m.lab.hostKey(m.node) + ".pub"},
		"usr/libexec/pinion-lab/runc":      {from: m.supplies.Parts.RealRunc, mode: 0o755},
	}
	for name, f := range files {
		data := []byte(f.text)
		if f.from != "" {
			var err error
			if data, err = os.ReadFile(f.from); err != nil {
				return err
			}
		}
		if err := atomicfile.Write(filepath.Join(dir, name), data, cmp.Or(f.mode, 0o644)); err != nil {
			return err
		}
	}
	return nil
}
