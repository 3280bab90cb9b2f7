//go:build lab || lifecycle || vm

package e2e

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"pinion/test/labtest"
)

// resetLeftovers are the traces that docs/reset.md says a reset leaves.
var resetLeftovers = regexp.MustCompile(`^[+-] (/var/lib/(apt|dpkg)/|/var/cache/|/etc/(passwd|group|shadow|gshadow|subuid|subgid)-?( |$)|/etc/ld\.so\.cache|/etc/\.pwd\.lock|/usr/lib/modules/$|link br-e2e:$)`)

func resetState(t *testing.T, c *labtest.Cluster, node string) []string {
	t.Helper()
	files := c.SSH(t, node, `find /etc /usr /opt /var /root \( -path /var/log -o -path /var/lib/systemd -o -path /var/lib/wtmpdb -o -path /var/tmp -o -path /root/.ansible \) -prune -o \
		\( -type d -printf '%p/\n' -o -type l -printf '%p -> %l\n' -o -printf '%p %s\n' \)
		systemctl list-unit-files --no-legend --type service,socket,path,timer | awk '$2 != "transient" {print "unit", $1, $2}'
		systemctl list-units --no-legend --plain --type service --state running | awk '$1 !~ /^user@/ {print "running", $1}'
		ip -4 route | sed 's/^/route /'
		ip -o link | awk '{sub(/@if[0-9]+/, "", $2); print "link", $2}'
		awk '$2 !~ /^\/run\/(user|credentials)/ {print "mount", $2}' /proc/self/mounts
		if command -v iptables-save >/dev/null; then iptables-save | grep -E '^(-A|:[A-Z-]+ (-|DROP))' | sed 's/^/rule /'; fi`)
	return strings.Split(files, "\n")
}

func resetRequireBare(t *testing.T, c *labtest.Cluster, node string, bare []string) {
	t.Helper()
	if left := slices.DeleteFunc(clusterDifference(bare, resetState(t, c, node)), resetLeftovers.MatchString); len(left) > 0 {
		t.Errorf("%s differs from the bare host:\n%s", node, strings.Join(left[:min(len(left), 60)], "\n"))
	}
}
