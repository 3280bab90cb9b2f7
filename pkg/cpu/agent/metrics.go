package agent

import (
	"context"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"pinion/pkg/cpu/agentreport"
)

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("pinion_"+name, help, labels, nil)
}

var (
	verifiedMetric  = describe("isolation_verified", "1 while every required isolation check passes.", "method", "mode")
	checkMetric     = describe("isolation_check_ok", "1 while this check passes.", "check")
	coresMetric     = describe("pool_cores", "Physical cores in the pool.", "pool")
	offeredMetric   = describe("resource_offered", "Healthy units that the agent offers to kubelet.", "resource")
	heldMetric      = describe("exclusive_cores_held", "Exclusive cores that kubelet has given out.")
	holderMetric    = describe("container_cpus", "CPUs that the container holds in the pool.", "namespace", "pod", "container", "pool", "cpus")
	intrudersMetric = describe("intruders", "Containers that can run on an exclusive core which kubelet did not give them.")
	strandedMetric  = describe("stranded_cpus", "Free exclusive CPUs that ordinary requests keep from the scheduler.")
	siblingsMetric  = describe("shared_cores", "Exclusive cores whose threads have several holders.")
	splitMetric     = describe("split_pods", "Pinned pods that are on more than one NUMA node.")
	throttledMetric = describe("throttled_containers", "Holders of exclusive cores under a CPU limit that the agent could not lift.")
)

// collector turns the latest report into metrics at each scrape, so that a deleted pod leaves no series behind.
type collector func() *agentreport.Report

// Describe sends nothing, which makes this an unchecked collector.
func (collector) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (latest collector) Collect(out chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value int, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...)
	}
	bit := map[bool]int{true: 1}
	r := latest()
	gauge(verifiedMetric, bit[r.Verified()], r.Method, r.Mode)
	for _, check := range r.Checks {
		gauge(checkMetric, bit[check.OK], check.Name)
	}
	gauge(coresMetric, len(r.Plan.Housekeeping), "housekeeping")
	gauge(coresMetric, len(r.Plan.Shared), agentreport.Shared)
	gauge(coresMetric, len(r.Plan.Exclusive), agentreport.Exclusive)
	for resource, units := range r.Offered {
		gauge(offeredMetric, units, resource)
	}
	for _, h := range r.Holders {
		gauge(holderMetric, h.CPUs.Size(), h.Namespace, h.Pod, h.Container, h.Pool, h.CPUs.String())
	}
	gauge(heldMetric, len(r.Plan.Exclusive.Touching(agentreport.Held(r.Holders))))
	gauge(intrudersMetric, len(r.Intruders))
	gauge(strandedMetric, r.Stranded)
	gauge(siblingsMetric, len(r.SharedCores()))
	gauge(splitMetric, len(r.Split))
	gauge(throttledMetric, len(r.Throttled))
}

// serveMetrics tries until ctx ends: an address that is taken, or not up yet, must not cost the node its cores.
func (a *Agent) serveMetrics(ctx context.Context) {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collector(a.latest.Load))
	mux := http.NewServeMux()
	// A gzip writer takes a megabyte, to shrink a few lines.
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{DisableCompression: true, ErrorHandling: promhttp.ContinueOnError}))
	server := &http.Server{Addr: a.config.MetricsAddress, Handler: mux, ReadHeaderTimeout: callTimeout, IdleTimeout: 2 * time.Minute}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	var log quietLog
	for pause := time.Duration(0); sleep(ctx, pause, nil); pause = inspectEvery {
		if err := server.ListenAndServe(); ctx.Err() == nil {
			log.note("cannot serve metrics", err)
		}
	}
}
