//go:build ansible

package ansible

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// fakeSSH runs the command here. It logs each one, and refuses as many connections as the file OUTAGE says.
const fakeSSH = `#!/bin/sh
case " $* " in *" -O "*) exit 255;; esac
left=$(cat "$OUTAGE" 2>/dev/null || echo 0)
if [ "$left" -gt 0 ]; then echo $((left - 1)) >"$OUTAGE"; echo "ssh: Connection refused" >&2; exit 255; fi
for last; do :; done
printf 'CALL %s\n' "$last" >>"$0.log"
echo "Welcome {to} this host"
PATH=$(dirname "$0")/host:$PATH exec sh -c "$last"
`

// probe is a collection with the real plugins and protocol, whose only module is testdata/probe.
type probe struct {
	t                *testing.T
	dir, root, cache string
	env              []string
}

func newProbe(t *testing.T) *probe {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "a folder")
	p := &probe{t: t, dir: dir, root: filepath.Join(dir, "collections/ansible_collections/pinion/cluster"), cache: filepath.Join(dir, "cache")}
	for _, part := range []string{"plugins/action", "plugins/plugin_utils", "pkg/ansible/protocol", "pkg/base"} {
		must(t, os.CopyFS(filepath.Join(p.root, part), os.DirFS(filepath.Join(checkout, part))))
	}
	must(t, os.CopyFS(filepath.Join(p.root, "cmd"), os.DirFS("testdata/probe")))
	write(t, p.root, map[string]string{
		"pkg/lifecycle/records/key.go":     read(t, filepath.Join(checkout, "pkg/lifecycle/records/key.go")),
		"pkg/lifecycle/records/records.go": read(t, "testdata/records/records.go"),
		"go.mod":                           read(t, filepath.Join(checkout, "go.mod")), "go.sum": read(t, filepath.Join(checkout, "go.sum")),
		"meta/runtime.yml":         "plugin_routing: {modules: {probe: {action_plugin: pinion.cluster.run}}}\n",
		"plugins/modules/probe.py": "# stub\n",
		"plugins/plugin_utils/modules.json": `{"probe": {"binary": "pinion-node", "reads": ["host/token", "all/token"], "ships": ["pinion-agent"],
			"hosts_argument": "hosts"}}`,
	})
	write(t, dir, map[string]string{"ssh": fakeSSH})
	p.env = []string{"ANSIBLE_SSH_EXECUTABLE=" + filepath.Join(dir, "ssh"), "OUTAGE=" + filepath.Join(dir, "outage"), "XDG_CACHE_HOME=" + dir, "GOCACHE=" + goCache(t)}
	return p
}

func goCache(t *testing.T) string {
	t.Helper()
	return strings.TrimSpace(command(t, checkout, nil, "go", "env", "GOCACHE").succeeded().text)
}

// play runs tasks, each a line of YAML, on hosts separated by commas.
func (p *probe) play(hosts string, tasks []string, args ...string) outcome {
	p.t.Helper()
	write(p.t, p.dir, map[string]string{
		"ssh.log":  "",
		"play.yml": "- hosts: all\n  gather_facts: false\n  vars: {pinion_cache_dir: " + p.cache + "}\n  tasks:\n    - " + strings.Join(tasks, "\n    - ") + "\n",
	})
	return command(p.t, p.dir, p.env, "ansible-playbook", append([]string{"-v", "-i", hosts + ",", "play.yml"}, args...)...)
}

func (p *probe) do(what string) outcome {
	p.t.Helper()
	return p.play("a", []string{task(what)})
}

func task(what string) string { return "pinion.cluster.probe: {do: " + what + "}" }

func (p *probe) roundTrips() int {
	return strings.Count("\n"+read(p.t, filepath.Join(p.dir, "ssh.log")), "\nCALL ")
}

// cached returns the one file in the cache for a binary.
func (p *probe) cached(name string) string {
	p.t.Helper()
	found, err := filepath.Glob(filepath.Join(p.cache, name+"-*"))
	if err != nil || len(found) != 1 {
		p.t.Fatalf("the cache has %q, want one %s", found, name)
	}
	return found[0]
}

func (p *probe) edit(old, replacement string) {
	p.t.Helper()
	const main = "cmd/pinion-node/main.go"
	write(p.t, p.root, map[string]string{main: strings.Replace(read(p.t, filepath.Join(p.root, main)), old, replacement, 1)})
}
