package tuning

import (
	"path"
	"strings"

	"pinion/pkg/cpu/topology"
	"pinion/pkg/cpu/tuning/knob"
	"pinion/pkg/host"
)

// tunedValues has what tuned's active profiles set, by a pattern of the file's path.
type tunedValues map[string]string

func tunedKnobs(h *host.Host) tunedValues {
	values := tunedValues{}
	if unit := h.Unit("tuned.service"); unit.Active || unit.Enabled {
		seen := map[string]bool{}
		for name := range strings.FieldsSeq(h.Text("/etc/tuned/active_profile") + " " + h.Text("/etc/tuned/post_loaded_profile")) {
			values.read(h, name, seen)
		}
	}
	return values
}

// read takes the first file of that name which it has not read: a profile in /etc may include the shipped one that it hides.
func (values tunedValues) read(h *host.Host, name string, seen map[string]bool) {
	for _, dir := range []string{"/etc/tuned/profiles", "/etc/tuned", "/usr/lib/tuned/profiles", "/usr/lib/tuned"} {
		if file := path.Join(dir, name, "tuned.conf"); h.Exists(file) && !seen[file] {
			seen[file] = true
			values.parse(h, h.Text(file), seen)
			return
		}
	}
}

func (values tunedValues) parse(h *host.Host, text string, seen map[string]bool) {
	plugin := ""
	for line := range strings.Lines(text) {
		key, value, _ := strings.Cut(line, "=")
		switch key, value = strings.TrimSpace(key), strings.TrimSpace(value); {
		case strings.HasPrefix(key, "["):
			plugin = strings.Trim(key, "[]")
		case value == "" || strings.HasPrefix(key, "#"):
		case key == "type":
			plugin = value
		case plugin == "main" && key == "include":
			for name := range strings.FieldsFuncSeq(value, func(r rune) bool { return strings.ContainsRune(",; ", r) }) {
				values.read(h, strings.TrimPrefix(name, "-"), seen)
			}
		case plugin == "sysctl":
			values[knob.Sysctl(key, "").Path] = value
		case plugin == "sysfs":
			values[key] = value
		case plugin == "vm" && strings.HasPrefix(key, "transparent_hugepage") && !strings.Contains(key, "."):
			values[knob.HugePages] = value
		case plugin == "cpu" && key == "governor":
			values[topology.CPUDir+"/cpu*"+knob.Governor] = value
		case plugin == "cpu" && key == "pm_qos_resume_latency_us":
			values[topology.CPUDir+"/cpu*/power/"+key] = value
		}
	}
}

func (values tunedValues) find(k knob.Knob) (value string, sets bool) {
	for pattern, value := range values {
		if matches, _ := path.Match(pattern, k.Path); matches {
			return value, true
		}
	}
	return "", false
}
