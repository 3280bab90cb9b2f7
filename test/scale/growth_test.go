//go:build bench

package scale

import (
	"context"
	"fmt"
	"net/http"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"pinion/pkg/base/change"
	"pinion/pkg/base/names"
	"pinion/pkg/config/networkspec"
	"pinion/pkg/config/settings"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/kubernetes/engine"
	"pinion/pkg/lifecycle/clusterops"
	"pinion/pkg/lifecycle/facts"
	"pinion/pkg/network/multus"
	"pinion/pkg/network/multusnode"
	"pinion/test/labtest"
)

const drifted = 10

// BenchmarkGrowth counts the requests of labelling and of the Multus module's reconcile, on a first run, a rerun, and a
// run after some labels were removed. It fails on a read of one Node, a list without pages, or a needless write.
// Canaries are left out: they need kubelets.
func BenchmarkGrowth(b *testing.B) {
	for _, size := range []int{500, 5000} {
		b.Run(fmt.Sprint("nodes=", size), func(b *testing.B) {
			s, nodes, host := startServer(b), newNodes(size), settings.Defaults()
			host.MultusNetworks = []networkspec.Network{{Name: "data", Type: "bridge"}}
			members, request := clusterops.Members{}, multus.Request{Settings: &host.Cluster, Reports: map[string]*multusnode.Report{}}
			for _, node := range nodes {
				name := node.Labels[names.EngineLabel]
				members[node.Name] = clusterops.Member{Settings: host, Status: facts.Status{Engine: engine.Info{Name: name}}}
				request.Reports[node.Name] = &multusnode.Report{Node: node.Name, Engine: name, Paths: multusnode.DefaultPaths(), Networks: []string{"data"}}
				node.Labels = map[string]string{"kubernetes.io/hostname": node.Name}
			}
			s.storeNodes(b, nodes)
			// The others are the writes of a first run that are not to a Node.
			phases := func(name, label string, others int, step func(context.Context, *apiclient.Client) error) {
				s.count(b, name+"/first", size, others, step)
				s.count(b, name+"/rerun", 0, 0, step)
				for _, node := range nodes[:drifted] {
					_, err := s.CoreV1().Nodes().Patch(b.Context(), node.Name, types.MergePatchType, fmt.Appendf(nil, `{"metadata": {"labels": {%q: null}}}`, label), metav1.PatchOptions{})
					labtest.Must(b, err)
				}
				s.count(b, name+"/drift", drifted, 0, step)
			}
			phases("labels", names.EngineLabel, 0, func(ctx context.Context, c *apiclient.Client) error { return clusterops.Label(ctx, c, members) })
			s.runMultus(b, request, nodes)
			phases("multus", multus.NetworkLabelPrefix+"data", 1, func(ctx context.Context, c *apiclient.Client) error { return reconcile(ctx, c, request) })
		})
	}
}

// reconcile is what the module multus does.
func reconcile(ctx context.Context, c *apiclient.Client, r multus.Request) error {
	if _, err := multus.Install(ctx, c, r); err != nil {
		return err
	}
	if err := multus.Declare(ctx, c, r); err != nil {
		return err
	}
	if err := multus.AwaitRollout(ctx, c, r); err != nil {
		return err
	}
	for _, report := range r.Reports {
		if report.Fault != "" {
			return fmt.Errorf("%s: %s", report.Node, report.Fault)
		}
	}
	return nil
}

// tally counts requests by kind.
type tally struct {
	mu                             sync.Mutex
	reads, nodeWrites, otherWrites int
	forbidden                      []string
}

// tallied is a transport that notes each request.
type tallied struct {
	*tally
	next http.RoundTripper
}

func (t tallied) RoundTrip(r *http.Request) (*http.Response, error) {
	path := r.URL.Path
	ofNode := strings.Contains(path, "/nodes/")
	t.mu.Lock()
	switch {
	case r.Method != http.MethodGet && ofNode:
		t.nodeWrites++
	case r.Method != http.MethodGet:
		t.otherWrites++
	case ofNode || strings.Contains(path, "/pods/") || (strings.HasSuffix(path, "/nodes") || strings.HasSuffix(path, "/pods")) && !r.URL.Query().Has("limit"):
		t.forbidden = append(t.forbidden, r.URL.RequestURI())
	default:
		t.reads++
	}
	t.mu.Unlock()
	return t.next.RoundTrip(r)
}

func (s *server) count(b *testing.B, name string, nodeWrites, otherWrites int, step func(context.Context, *apiclient.Client) error) {
	b.Run(name, func(b *testing.B) {
		if b.N != 1 {
			b.Fatal("a step changes the cluster, so it can run only once: give -benchtime 1x")
		}
		t, config := &tally{}, rest.CopyConfig(s.config)
		config.Wrap(func(next http.RoundTripper) http.RoundTripper { return tallied{t, next} })
		c, err := apiclient.New(config, &change.Log{})
		labtest.Must(b, err)
		runtime.GC()
		b.ReportAllocs()
		b.ResetTimer()
		before := cpuTime(b)
		labtest.Must(b, step(b.Context(), c))
		b.ReportMetric((cpuTime(b) - before).Seconds(), "cpu-s")
		b.ReportMetric(float64(t.reads), "reads")
		b.ReportMetric(float64(t.nodeWrites+t.otherWrites), "writes")
		if t.nodeWrites != nodeWrites || t.otherWrites != otherWrites || len(t.forbidden) > 0 {
			b.Errorf("%d writes to Nodes and %d others, want %d and %d; %d reads that are no paged list: %.300v",
				t.nodeWrites, t.otherWrites, nodeWrites, otherWrites, len(t.forbidden), strings.Join(t.forbidden, " "))
		}
	})
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	labtest.Must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
