// Package knob reads and sets single values of a running kernel, and remembers what each was in this boot.
package knob

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"pinion/pkg/base/cpulist"
)

const (
	sysctlDir = "/proc/sys/"
	// HugePages is the switch of transparent hugepages, and Governor is below a CPU's directory.
	HugePages = "/sys/kernel/mm/transparent_hugepage/enabled"
	Governor  = "/cpufreq/scaling_governor"
)

// Knob is a file under /proc/sys or /sys, or else the FIFO priority of a kernel thread, with 0 for an ordinary thread.
type Knob struct {
	Path   string `json:"path,omitempty"`
	Thread string `json:"thread,omitempty"`
	Value  string `json:"value"`
	// Mask marks a set of CPUs in hexadecimal, which the kernel pads.
	Mask bool `json:"mask,omitempty"`
	// Since is the first kernel on which the value is safe.
	Since string `json:"since,omitempty"`
}

// Sysctl returns the knob of that name.
func Sysctl(name, value string) Knob {
	return Knob{Path: sysctlDir + strings.ReplaceAll(name, ".", "/"), Value: value}
}

// Name is how an operator knows it.
func (k Knob) Name() string {
	if name, isSysctl := strings.CutPrefix(k.Path, sysctlDir); isSysctl {
		return strings.ReplaceAll(name, "/", ".")
	} else if k.Thread != "" {
		return "the priority of " + k.Thread
	}
	return k.Path
}

func (k Knob) is(have string) bool {
	if k.Mask {
		got, err := cpulist.ParseMask(have)
		want, _ := cpulist.ParseMask(k.Value)
		return err == nil && got.Equal(want)
	}
	return have == k.Value
}

// Kernel is the one whose files are under a root.
type Kernel struct {
	Root string
	// threads has the process id of each kernel thread, once one has been asked for. Those of a CPU last as long as the boot.
	threads map[string]int
}

func (m *Kernel) text(path string) (string, error) {
	data, err := os.ReadFile(filepath.Join(m.Root, path))
	return strings.TrimSpace(string(data)), err
}

var chosen = regexp.MustCompile(`\[(\S+)\]`)

// read gives an error for a knob that this kernel lacks.
func (m *Kernel) read(k Knob) (string, error) {
	if k.Thread != "" {
		return m.priority(k.Thread)
	}
	text, err := m.text(k.Path)
	if match := chosen.FindStringSubmatch(text); match != nil {
		text = match[1]
	}
	return text, err
}

func (m *Kernel) write(k Knob) error {
	if k.Thread == "" {
		return os.WriteFile(filepath.Join(m.Root, k.Path), []byte(k.Value+"\n"), 0o644)
	}
	priority, err := strconv.ParseUint(k.Value, 10, 32)
	if err != nil {
		return err
	}
	return setPriority(m.threads[k.Thread], uint32(priority))
}

// stat returns the fields of a process's stat file that follow its name, which is the second.
func (m *Kernel) stat(pid string) (name string, fields []string) {
	text, _ := m.text("/proc/" + pid + "/stat") // The process may have ended.
	start, end := strings.IndexByte(text, '('), strings.LastIndexByte(text, ')')
	if start < 0 || end < start {
		return "", nil
	}
	return text[start+1 : end], strings.Fields(text[end+1:])
}

func (m *Kernel) priority(thread string) (string, error) {
	const flagsField, priorityField, kernelThread = 9 - 3, 40 - 3, 0x00200000
	if m.threads == nil {
		m.threads = map[string]int{}
		entries, _ := os.ReadDir(filepath.Join(m.Root, "proc"))
		for _, entry := range entries {
			if name, fields := m.stat(entry.Name()); len(fields) > priorityField {
				if flags, _ := strconv.ParseUint(fields[flagsField], 10, 64); flags&kernelThread != 0 {
					m.threads[name], _ = strconv.Atoi(entry.Name())
				}
			}
		}
	}
	if name, fields := m.stat(strconv.Itoa(m.threads[thread])); name == thread && len(fields) > priorityField {
		return fields[priorityField], nil
	}
	return "", os.ErrNotExist
}

func (m *Kernel) isAtLeast(since string) bool {
	release, _ := m.text(sysctlDir + "kernel/osrelease") // A kernel of unknown age counts as old.
	running, err := version.ParseGeneric(release)
	return err == nil && running.AtLeast(version.MustParseGeneric(since))
}
