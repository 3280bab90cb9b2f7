//go:build bench

package e2e

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"pinion/internal/lab"
	"pinion/pkg/base/cpulist"
	"pinion/pkg/base/shimlink"
	"pinion/pkg/cpu/shim"
	"pinion/test/labtest"
)

// BenchmarkPinning measures on a cluster of one node: lab nodes share the machine's CPUs, so a second would run on the
// first one's exclusive core. Each figure is one measurement, so run it with -benchtime 1x.
func BenchmarkPinning(b *testing.B) {
	c := labtest.Fresh(b, "cp1")
	c.SetGroup("kube_node", "cp1")
	c.SetGroup(lab.IsolatedGroup, "cp1")
	c.MustPlaybook(b, "cluster.yml")
	n := newPinningNode(b, c, "cp1")
	n.installProbe(b)
	n.apply(b, pinningPod("holder", n.spec(n.pinned("c"))))
	n.wantFirstAct(b, "holder", "c", n.exclusive)
	// In this order, the new control plane has left the housekeeping CPU before the shim is timed there.
	b.Run("agent", n.benchAgent)
	b.Run("shim", n.benchShim)
	n.kubectl(b, "delete", "pod", "holder")

	busy := n.container("busy")
	busy["command"] = []string{"sh", "-c", "echo started; for i in 1 2 3 4; do while :; do :; done & done; wait"}
	n.apply(b, pinningPod("neighbours", n.spec(busy)))
	n.log(b, "neighbours", "busy", 1)
	for _, container := range []pinningObject{n.pinned("pinned"), n.container("unpinned")} {
		name := container["name"].(string)
		b.Run("jitter-"+name, func(b *testing.B) {
			// The pause lets the pod's own start-up pass, and the wait keeps kubectl off the CPUs.
			n.apply(b, pinningPod(name, n.withProbe(container, "sleep 3; "+pinningProbe+" jitter; sleep 600")))
			time.Sleep(17 * time.Second)
			pinningReport(b, n.log(b, name, name, 1))
			n.kubectl(b, "delete", "pod", name)
		})
	}
}

func pinningReport(b *testing.B, figures string) (values map[string]float64) {
	if err := json.Unmarshal([]byte(figures), &values); err != nil {
		b.Fatalf("%v in %q", err, figures)
	}
	b.ReportMetric(0, "ns/op")
	for unit, value := range values {
		b.ReportMetric(value, unit)
	}
	return values
}

// benchShim creates containers from the config.json of a real pinned container, less what ties it to its sandbox.
func (n *pinningNode) benchShim(b *testing.B) {
	const runc, bundle = "/usr/libexec/pinion-lab/runc", "/run/pinprobe"
	id := strings.TrimSpace(n.kubectl(b, "get", "pod", "holder", "--output=jsonpath={.status.containerStatuses[0].containerID}"))
	own := "/run/containerd/io.containerd.runtime.v2.task/k8s.io/" + id[len(id)-64:]
	var spec pinningObject
	if err := json.Unmarshal([]byte(n.SSH(b, n.name, "cat "+own+"/config.json")), &spec); err != nil {
		b.Fatal(err)
	}
	linux := spec["linux"].(pinningObject)
	spec["root"], linux["cgroupsPath"] = pinningObject{"path": own + "/rootfs"}, "/kubepods-pinprobe"
	linux["namespaces"] = []pinningObject{{"type": "mount"}, {"type": "pid"}, {"type": "ipc"}, {"type": "uts"}}
	// Both runtimes set the same cpuset, so that the difference is the shim's own work. The space makes it write the file.
	n.WriteFile(b, n.name, bundle+"/config.json", strings.Replace(pinningJSON(b, spec), "{", "{ ", 1))
	link := shimlink.Wrap(runc)
	out := n.SSH(b, n.name, fmt.Sprintf("mkdir -p $(dirname %[1]s) && ln -sf %[2]s %[1]s && %[3]s create %[4]s %[5]s %[1]s", link, shim.Binary, pinningProbe, bundle, runc))
	if added := pinningReport(b, out)["added-ms"]; added > 5 {
		b.Errorf("the shim adds %.1f ms, and its budget is 5: %s", added, out)
	}
}

// benchAgent watches every thread of the idle agent for half a minute, in which it audits, reports and is scraped.
func (n *pinningNode) benchAgent(b *testing.B) {
	const script = `pid=$(systemctl show --value --property=MainPID pinion-agent)
for i in $(seq 30); do
  [ $((i % 15)) = 1 ] && bash -c 'exec 3<>/dev/tcp/127.0.0.1/9479; printf "GET /metrics HTTP/1.0\r\n\r\n" >&3; cat <&3 >/dev/null'
  awk '/^VmRSS/ {print "rss", $2} /^Cpus_allowed_list/ {print "cpus", $2}' /proc/$pid/task/*/status
  awk '{print "cpus", $39}' /proc/$pid/task/*/stat
  awk '{print "ticks", $14 + $15}' /proc/$pid/stat
  sleep 1
done`
	var kibibytes float64
	var ticks []float64
	var used cpulist.Set
	for line := range strings.Lines(n.SSH(b, n.name, script)) {
		kind, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		number, _ := strconv.ParseFloat(value, 64)
		switch kind {
		case "rss":
			kibibytes = max(kibibytes, number)
		case "ticks":
			ticks = append(ticks, number)
		default:
			cpus, err := cpulist.Parse(value)
			if err != nil {
				b.Fatal(err)
			}
			used = used.Union(cpus)
		}
	}
	pinningReport(b, pinningJSON(b, map[string]float64{
		"resident-MiB": kibibytes / 1024, "cpu-%": (ticks[len(ticks)-1] - ticks[0]) / float64(len(ticks)), "exclusive-CPUs-touched": float64(used.Intersection(n.exclusive).Size()),
	}))
	if kibibytes == 0 || kibibytes > 25<<10 || !used.Equal(used.Intersection(n.housekeeping)) {
		b.Errorf("the agent holds %.0f KiB and may run on CPUs %s; its budget is 25 MiB on %s", kibibytes, used, n.housekeeping)
	}
}
