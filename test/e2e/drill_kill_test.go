//go:build drills

package e2e

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"

	"pinion/internal/lab/command"
)

// drillKillModule prints the name of the module that it has killed, if one was running.
const drillKillModule = `for file in $(grep -lsa '^/var/lib/pinion/cache/pinion-' /proc/[0-9]*/cmdline); do
	name=$(tr '\0' ' ' <$file | cut -d' ' -f2); kill -KILL $(echo $file | cut -d/ -f3) && echo $name
done 2>/dev/null; true`

// drillPoint is when a run dies, and whether by the death of a module or of ansible-playbook.
type drillPoint struct {
	after  time.Duration
	module bool
}

// point draws the drill of this number from one of so many equal parts of a run's length, so that the points spread.
func (d *drills) point(number, part, parts int, length time.Duration) drillPoint {
	fraction := (float64(part) + rand.New(rand.NewPCG(d.seed, uint64(number))).Float64()) / float64(parts)
	return drillPoint{time.Duration((0.05 + 0.85*fraction) * float64(length)), (d.seed+uint64(number))%2 == 0}
}

// kill starts a playbook and kills it, or its first module on one of the nodes, at the point.
// A run that is about to end before that is killed then.
func (d *drills) kill(t *testing.T, at drillPoint, nodes []string, playbook ...string) string {
	t.Helper()
	start, run := time.Now(), d.StartPlaybook(t, playbook[0], playbook[1:]...)
	for ; !strings.Contains(run.Output(), "PLAY [Finish]") && !strings.Contains(run.Output(), "PLAY RECAP"); time.Sleep(50 * time.Millisecond) {
		if time.Since(start) < at.after {
			continue
		}
		if !at.module {
			break
		}
		for _, node := range nodes {
			name, when := d.SSH(t, node, drillKillModule), time.Since(start)
			if name == "" {
				continue
			}
			if result := run.Wait(t); result.Status == 0 {
				t.Errorf("the run succeeded without its module:\n%s", command.Tail(result.Output, 60))
			}
			return fmt.Sprintf("%s on %s killed at %.0f s", name, node, when.Seconds())
		}
	}
	result := run.Kill(t)
	plays := regexp.MustCompile(`(?m)^PLAY \[(.*)\]`).FindAllStringSubmatch("PLAY [its start]\n"+result.Output, -1)
	if result.Status != -1 {
		t.Fatalf("the run ended by itself:\n%s", command.Tail(result.Output, 60))
	}
	return fmt.Sprintf("playbook killed at %.0f s, in %q", result.Elapsed.Seconds(), plays[len(plays)-1][1])
}
