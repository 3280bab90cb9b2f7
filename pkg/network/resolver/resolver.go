// Package resolver gives pods their search domains, and lets a host resolve the cluster's names.
package resolver

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"pinion/pkg/base/names"
	"pinion/pkg/base/ordered"
	"pinion/pkg/base/problem"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/feature"
)

const (
	hostFile, resolvedFile = "/etc/resolv.conf", "/run/systemd/resolve/resolv.conf"
	podsFile               = names.ConfigDir + "/resolv.conf"
	dropIn                 = "/etc/systemd/resolved.conf.d/pinion.conf"
	resolvedUnit, owner    = "systemd-resolved.service", "resolver"
	begin, end             = "# BEGIN Pinion\n", "# END Pinion\n"
)

// The host's file belongs to whoever wrote it, who may write it again. So Pinion's lines stand in blocks, and no copy is kept.
var block = regexp.MustCompile(`(?s)` + begin + `.*?` + end)

func usesResolved(h *host.Host) bool {
	return slices.Contains(nameServers(h.Text(hostFile)), "127.0.0.53") && h.Exists(resolvedFile)
}

func nameServers(text string) (servers []string) {
	for _, words := range values(text, "nameserver") {
		servers = append(servers, words[0])
	}
	return servers
}

// values returns the words of each line that has this key.
func values(text, key string) (lines [][]string) {
	for line := range strings.Lines(text) {
		if words := strings.Fields(line); len(words) > 1 && words[0] == key {
			lines = append(lines, words[1:])
		}
	}
	return lines
}

// search returns the domains of a file, of which only the last list counts.
func search(text string) []string {
	lists := slices.Concat([][]string{nil}, values(text, "domain"), values(text, "search"))
	return slices.DeleteFunc(lists[len(lists)-1], func(domain string) bool { return domain == "." })
}

func lines(key string, items ...string) (text string) {
	for _, item := range items {
		if item != "" {
			text += key + " " + item + "\n"
		}
	}
	return text
}

func clusterDomains(s settings.Host) []string {
	return []string{"default.svc." + s.DNSDomain, "svc." + s.DNSDomain}
}

// AskCluster has the host ask the cluster's DNS first, once that answers. Its own servers stay behind it.
func AskCluster(h *host.Host, s settings.Host) error {
	h = h.As(owner)
	domains := s.SearchDomains
	if !s.NoClusterSearch {
		domains = slices.Concat(clusterDomains(s), domains)
	}
	servers := append([]string{s.DNSAddress()}, s.NameServers...)
	write := func(h *host.Host) (bool, error) { return editFile(h, s, servers, domains) }
	if usesResolved(h) {
		write = func(h *host.Host) (bool, error) {
			text := fmt.Sprintf("# Written by Pinion.\n[Resolve]\nDNS=%s\nDomains=%s\n", strings.Join(servers, "\nDNS="), strings.Join(append(domains, "~"+s.DNSDomain), " "))
			changed, err := h.WriteFile(dropIn, []byte(text), 0o644)
			if err != nil {
				return false, err
			}
			changed = changed || !strings.Contains(h.Text(resolvedFile), s.DNSAddress())
			return changed, restartResolved(h, changed)
		}
	} else if link, err := os.Readlink(filepath.Join(h.Path("/etc"), "resolv.conf")); err == nil {
		h.Log.Warn("resolvconf_mode: %s is a link to %s, which another program writes, so the host does not resolve the cluster's names", hostFile, link)
		return nil
	}
	if due, err := write(h.DryRun()); err != nil || !due {
		return err
	}
	if err := h.Await("the cluster's DNS to answer at "+s.DNSAddress(), 3*time.Minute, func(ctx context.Context) error { return ask(ctx, s) }); err != nil {
		return err
	}
	_, err := write(h)
	return err
}

func ask(ctx context.Context, s settings.Host) error {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	server := net.Resolver{PreferGo: true, Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, net.JoinHostPort(s.DNSAddress(), "53"))
	}}
	_, err := server.LookupIP(ctx, "ip4", "kubernetes.default.svc."+s.DNSDomain+".")
	return err
}

// editFile puts the servers first and the rest last, since that is where each counts.
func editFile(h *host.Host, s settings.Host, servers, domains []string) (bool, error) {
	own, err := withoutBlocks(h)
	if err != nil {
		return false, err
	}
	if !strings.HasSuffix(own, "\n") {
		own += "\n"
	}
	options := map[string]string{"ndots": "2", "timeout": "2", "attempts": "2"}
	maps.Copy(options, s.TunedFlags("resolver"))
	last := lines("search", strings.Join(ordered.Firsts(slices.Concat(domains, search(own))), " ")) +
		fmt.Sprintf("options ndots:%s timeout:%s attempts:%s\n", options["ndots"], options["timeout"], options["attempts"])
	return h.EditFile(hostFile, []byte(begin+lines("nameserver", servers...)+end+own+begin+last+end))
}

func withoutBlocks(h *host.Host) (string, error) {
	text, err := h.ReadOptional(hostFile)
	return block.ReplaceAllString(string(text), ""), err
}

func restartResolved(h *host.Host, changed bool) error {
	if !changed {
		return nil
	}
	return h.Run("systemctl", "try-restart", resolvedUnit)
}

// Feature takes AskCluster back on a host whose settings no longer ask for it.
type Feature struct{}

// Check implements feature.Feature.
func (Feature) Check(feature.Pass) problem.List { return nil }

// Apply implements feature.Feature. AskCluster is left to a later play, when the cluster's DNS runs.
func (f Feature) Apply(p feature.Pass) (feature.Result, error) {
	if p.Settings.HostAsksCluster() {
		return feature.Result{}, nil
	}
	return feature.Result{}, f.Remove(p.Host)
}

// Remove implements feature.Feature.
func (Feature) Remove(h *host.Host) error {
	if own, err := withoutBlocks(h); err != nil {
		return err
	} else if strings.Contains(h.Text(hostFile), begin) {
		if _, err := h.EditFile(hostFile, []byte(own)); err != nil {
			return err
		}
	}
	changed, err := h.As(owner).Undo()
	return cmp.Or(err, restartResolved(h, changed))
}
