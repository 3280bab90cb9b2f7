package kubelet

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/coreos/go-systemd/v22/unit"
	"github.com/kballard/go-shellquote"

	"pinion/pkg/host"
)

// unitDirs are in rising order of precedence.
var unitDirs = []string{"/lib/systemd/system", "/usr/lib/systemd/system", "/run/systemd/system", "/etc/systemd/system"}

// service is what a unit and its drop-ins say about a command line.
type service struct {
	// execFrom is the file that sets exec.
	exec, execFrom string
	env            map[string]string
	files          []string
}

func readService(h *host.Host, name string) service {
	main, dropIns := "", map[string]string{}
	for _, dir := range unitDirs {
		if path := filepath.Join(dir, name); h.Exists(path) {
			main = path
		}
		for _, path := range h.List(filepath.Join(dir, name+".d"), "*.conf") {
			dropIns[filepath.Base(path)] = path
		}
	}
	paths := []string{main}
	for _, base := range slices.Sorted(maps.Keys(dropIns)) {
		paths = append(paths, dropIns[base])
	}
	s := service{env: map[string]string{}}
	for _, path := range paths {
		options, _ := unit.DeserializeOptions(strings.NewReader(h.Text(path) + "\n")) // systemd skips what it cannot read too.
		for _, option := range options {
			switch option.Name {
			case "ExecStart":
				s.exec, s.execFrom = option.Value, path
			case "Environment":
				for _, pair := range words(option.Value) {
					key, value, _ := strings.Cut(pair, "=")
					s.env[key] = value
				}
			case "EnvironmentFile":
				s.files = append(s.files, strings.TrimPrefix(option.Value, "-"))
			}
		}
	}
	return s
}

// ParseEnvironment reads a systemd environment file, whose values may be quoted and continued with backslashes.
func ParseEnvironment(text string) map[string]string {
	env := map[string]string{}
	text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\\\n", " ")
	for line := range strings.Lines(text) {
		if key, value, ok := strings.Cut(strings.TrimSpace(line), "="); ok && !strings.HasPrefix(key, "#") {
			env[strings.TrimSpace(key)] = strings.Join(words(value), " ")
		}
	}
	return env
}

func words(text string) []string {
	split, err := shellquote.Split(text)
	if err != nil {
		return strings.Fields(strings.NewReplacer(`"`, "", "'", "").Replace(text))
	}
	return split
}

var allowedLine = regexp.MustCompile(`(?m)^IPAddressAllow=(.+)$`)

// Peers returns all that the firewall of Pinion's kubelet lets through now.
func Peers(h *host.Host) (addresses []string) {
	for _, line := range allowedLine.FindAllStringSubmatch(h.Text(unitFile), -1) {
		addresses = append(addresses, line[1])
	}
	return addresses
}
