package staticpod

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"pinion/pkg/host"
	"pinion/pkg/kubernetes/kubelet"
)

// Explain adds to an error the log of the first control plane component that does not work, or else kubelet's.
func Explain(h *host.Host, err error) error {
	if err == nil {
		return nil
	}
	for _, name := range Components {
		if pod := Read(h, name); pod.Image != "" && pod.works(context.WithoutCancel(h.Ctx), h) != nil {
			return withLog(h, name, err)
		}
	}
	return h.WithJournal(err, kubelet.Unit)
}

// withLog adds a component's log to an error. Of one that has never started, only kubelet can tell.
func withLog(h *host.Host, name string, err error) error {
	if err == nil {
		return nil
	}
	if log := quoteLog(h, name, time.Time{}); log != "" {
		return fmt.Errorf("%w\n%s", err, log)
	}
	return h.WithJournal(err, kubelet.Unit)
}

// quoteLog quotes the log of a component's latest container, or gives "" if none has written since then.
func quoteLog(h *host.Host, name string, since time.Time) string {
	latest, written := "", since
	for _, pod := range h.List("/var/log/pods", "kube-system_"+name+"-*") {
		for _, file := range h.List(pod+"/"+name, "*.log") {
			if info, err := os.Stat(h.Path(file)); err == nil && info.Size() > 0 && info.ModTime().After(written) {
				latest, written = file, info.ModTime()
			}
		}
	}
	if latest == "" {
		return ""
	}
	var lines []string
	for line := range strings.Lines(tail(h.Path(latest), 256<<10)) {
		var jsonLine struct{ Log string } // An engine writes either these or CRI's format.
		if fields := strings.SplitN(line, " ", 4); json.Unmarshal([]byte(line), &jsonLine) == nil {
			lines = append(lines, jsonLine.Log)
		} else if len(fields) == 4 { // The time, the stream and a flag come first.
			lines = append(lines, fields[3])
		}
	}
	return "the log of " + name + " ends:\n" + LastComplaints(lines)
}

func tail(path string, size int64) string {
	file, err := os.Open(path)
	if err != nil {
		return err.Error()
	}
	defer func() { _ = file.Close() }()
	_, _ = file.Seek(-size, io.SeekEnd) // A shorter file is read from its start.
	text, _ := io.ReadAll(io.LimitReader(file, size))
	return string(text)
}

// complaint matches an error of cobra, Go, klog or etcd.
var complaint = regexp.MustCompile(`^(Error: |panic: |flag provided but|invalid value|[EF]\d{4} )|"level":"(error|fatal|panic)"`)

// LastComplaints picks the last complaints out of a log, in which a list of all flags or a stack trace would bury them.
func LastComplaints(lines []string) string {
	if slices.ContainsFunc(lines, complaint.MatchString) {
		lines = slices.DeleteFunc(lines, func(line string) bool { return !complaint.MatchString(line) })
	}
	var text strings.Builder
	for _, line := range lines[max(0, len(lines)-5):] {
		fmt.Fprintf(&text, "%.600s\n", strings.TrimSpace(line))
	}
	return strings.TrimSpace(text.String())
}
