// Package agenttest makes a node for the agent's unit tests: a file tree, with kubelet and an engine on its sockets.
package agenttest

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"google.golang.org/grpc"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"
	podresources "k8s.io/kubelet/pkg/apis/podresources/v1"

	"pinion/pkg/base/cpulist"
	"pinion/pkg/base/names"
	"pinion/pkg/base/shimlink"
	"pinion/pkg/cpu/agent/config"
	"pinion/pkg/cpu/isolation/verify"
	"pinion/pkg/cpu/pools"
	"pinion/pkg/cpu/pools/poolstest"
	"pinion/pkg/cpu/topology/topologytest"
	"pinion/pkg/kubernetes/engine/inspect"
)

// Systemctl accepts any command, and adds it to the file of its own name with .log.
const Systemctl = "/bin/systemctl"

// Container is a container on the node. Without a Pod it is outside Kubernetes, and without a Name it is a sandbox.
type Container struct {
	Pod, Name string
	// CPUs is its real cpuset. Empty, it has finished.
	CPUs string
	// Devices are the exclusive cores that kubelet gave it.
	Devices []string
	// Granted are the CPUs that kubelet's static policy gave it, and Memory the NUMA node of its memory.
	Granted string
	Memory  *int64
	// Init hides it from PodResources.
	Init bool
	// PodQuota is its pod's CPU limit in microseconds of every 100,000.
	PodQuota int
	// Handler is its pod's runtime handler.
	Handler string
	// Rigid keeps its CPUs whatever is written to its cgroup.
	Rigid bool
}

// ID is the engine's id.
func (c Container) ID() string { return fmt.Sprintf("%x", sha256.Sum256([]byte(c.Pod+"/"+c.Name))) }

// Node is a sound CRI-O node with poolstest's pools.
type Node struct {
	Root   string
	Config *config.Config
	// CgroupV1 chooses the layout that Run writes.
	CgroupV1 bool

	t          testing.TB
	mu         sync.Mutex
	containers []Container
}

// New makes the node.
func New(t testing.TB) *Node {
	// A socket's path must be short, which that of t.TempDir is not.
	root, err := os.MkdirTemp("/tmp", "node")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(root) })
	n := &Node{Root: root, t: t, Config: &config.Config{
		Version: config.Version, Mode: config.ModeAgent, Isolation: verify.Want{Method: verify.MethodCpuset, Plan: poolstest.Plan()},
		Engine:     inspect.Location{Name: names.CRIO, Endpoint: "unix://" + root + "/cri.sock", Config: "/etc/crio/crio.conf", ConfigDir: "/etc/crio/crio.conf.d"},
		Kubeconfig: root + names.KubeletKubeconfig, KubeletRoot: "/var/lib/kubelet",
	}}
	topologytest.WriteSysfs(t, root, poolstest.Machine())
	n.Write(pools.Path, n.json(poolstest.File()))
	n.Write(n.Config.Engine.Config, fmt.Sprintf("[crio.runtime.runtimes.runc]\nruntime_path = %q", shimlink.Wrap("runc")))
	n.Write(shimlink.Wrap("runc"), "")
	n.Write(config.ReportPath, "")
	n.Write(Systemctl, "#!/bin/sh\necho \"$*\" >>\"$0.log\"\n")
	if err := os.Chmod(filepath.Join(root, Systemctl), 0o700); err != nil {
		t.Fatal(err)
	}
	n.Serve("/cri.sock", func(s *grpc.Server) { cri.RegisterRuntimeServiceServer(s, engine{node: n}) })
	n.Serve("/var/lib/kubelet/pod-resources/kubelet.sock", func(s *grpc.Server) { podresources.RegisterPodResourcesListerServer(s, kubelet{node: n}) })
	return n
}

// Write writes one of the node's files.
func (n *Node) Write(path, content string) {
	topologytest.WriteFiles(n.t, n.Root, map[string]string{path: content})
}

// Read returns the text of one of the node's files, or "".
func (n *Node) Read(path string) string {
	data, _ := os.ReadFile(filepath.Join(n.Root, path))
	return strings.TrimSpace(string(data))
}

// Remove removes one of the node's files or directories.
func (n *Node) Remove(path string) {
	if err := os.RemoveAll(filepath.Join(n.Root, path)); err != nil {
		n.t.Fatal(err)
	}
}

// Serve runs a gRPC server on one of the node's sockets until the test ends.
func (n *Node) Serve(socket string, register func(*grpc.Server)) *grpc.Server {
	path := filepath.Join(n.Root, socket)
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		n.t.Fatal(err)
	}
	n.Remove(socket)
	listener, err := net.Listen("unix", path)
	if err != nil {
		n.t.Fatal(err)
	}
	server := grpc.NewServer()
	register(server)
	go func() { _ = server.Serve(listener) }()
	n.t.Cleanup(server.Stop)
	return server
}

func (n *Node) json(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		n.t.Fatal(err)
	}
	return string(data)
}

// Run makes these the node's containers: in its cgroups, in kubelet's checkpoint and in both APIs.
func (n *Node) Run(containers ...Container) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.containers = containers
	n.Remove("/sys/fs/cgroup")
	var entries []any
	granted := map[string]map[string]string{}
	for _, c := range containers {
		if c.Granted != "" {
			granted["uid-"+c.Pod] = map[string]string{c.Name: c.Granted}
		}
		if c.Devices != nil {
			entries = append(entries, map[string]any{
				"PodUID": "uid-" + c.Pod, "ContainerName": c.Name, "ResourceName": n.Config.Resource(), "DeviceIDs": map[string][]string{"0": c.Devices},
			})
		}
		if c.CPUs != "" {
			n.writeCgroup(c)
		}
	}
	n.Write(config.Checkpoint, n.json(map[string]any{"Data": map[string]any{"PodDeviceEntries": entries}}))
	if n.Config.Mode == config.ModeKubelet {
		n.Write(filepath.Join(n.Config.KubeletRoot, config.CPUState), n.json(map[string]any{"policyName": "static", "entries": granted}))
	}
}

// UseKubeletMode makes it a sound node in that mode, with no containers.
func (n *Node) UseKubeletMode() {
	f := poolstest.File()
	n.Config.Mode, f.ByKubelet = config.ModeKubelet, true
	n.Write(pools.Path, n.json(f))
	n.Run()
}

func (n *Node) writeCgroup(c Container) {
	pod, prefix := "/kubepods.slice/pod-"+c.Pod+".slice", "/crio-"
	if c.Pod == "" {
		pod, prefix = "/machine.slice", "/libpod-"
	}
	if n.CgroupV1 {
		own := "/sys/fs/cgroup/cpuset" + pod + "/" + c.ID()
		n.Write(own+"/cgroup.procs", "42")
		n.Write(own+"/cpuset.effective_cpus", c.CPUs)
		n.obey(c, own, "cpuset.effective_cpus")
		n.Write("/sys/fs/cgroup/cpu"+pod+"/cpu.cfs_quota_us", map[bool]string{true: fmt.Sprint(c.PodQuota), false: "-1"}[c.PodQuota > 0])
		n.Write("/sys/fs/cgroup/cpu"+pod+"/cpu.cfs_period_us", "100000")
		return
	}
	// As under CRI-O or Podman with crun: conmon has a scope of its own, and the processes are a level below the container's.
	pod = "/sys/fs/cgroup" + pod
	own := pod + prefix + c.ID() + ".scope"
	n.Write("/sys/fs/cgroup/cgroup.controllers", "cpuset cpu")
	n.Write("/sys/fs/cgroup/cpuset.cpus.effective", "0-15")
	n.Write(pod+"/cpu.max", map[bool]string{true: fmt.Sprint(c.PodQuota), false: "max"}[c.PodQuota > 0]+" 100000")
	n.Write(pod+prefix+"conmon-"+c.ID()+".scope/cgroup.procs", "41")
	n.Write(own+"/container/cgroup.procs", "42")
	if c.CPUs != "0-15" {
		n.Write(own+"/container/cpuset.cpus.effective", c.CPUs)
	}
	n.obey(c, own, "container/cpuset.cpus.effective")
}

// obey makes the CPUs that are written to a cgroup its effective ones, as the kernel does.
func (n *Node) obey(c Container, cgroup, effective string) {
	if c.Rigid {
		return
	}
	if err := os.Symlink(effective, filepath.Join(n.Root, cgroup, "cpuset.cpus")); err != nil {
		n.t.Fatal(err)
	}
}

func (n *Node) inPods() []Container {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(n.containers), func(c Container) bool { return c.Pod == "" })
}

type kubelet struct {
	podresources.UnimplementedPodResourcesListerServer
	node *Node
}

func (k kubelet) List(context.Context, *podresources.ListPodResourcesRequest) (*podresources.ListPodResourcesResponse, error) {
	list := &podresources.ListPodResourcesResponse{}
	for _, c := range k.node.inPods() {
		if c.Init {
			continue
		}
		container := &podresources.ContainerResources{Name: c.Name}
		for _, id := range c.Devices {
			container.Devices = append(container.Devices, &podresources.ContainerDevices{ResourceName: k.node.Config.Resource(), DeviceIds: []string{id}})
		}
		granted, _ := cpulist.Parse(c.Granted)
		for _, cpu := range granted.List() {
			container.CpuIds = append(container.CpuIds, int64(cpu))
		}
		if c.Memory != nil {
			container.Memory = []*podresources.ContainerMemory{{MemoryType: "memory", Topology: &podresources.TopologyInfo{Nodes: []*podresources.NUMANode{{ID: *c.Memory}}}}}
		}
		list.PodResources = append(list.PodResources, &podresources.PodResources{Namespace: "ns", Name: c.Pod, Containers: []*podresources.ContainerResources{container}})
	}
	return list, nil
}

type engine struct {
	cri.UnimplementedRuntimeServiceServer
	node *Node
}

func (e engine) ListPodSandbox(context.Context, *cri.ListPodSandboxRequest) (*cri.ListPodSandboxResponse, error) {
	list := &cri.ListPodSandboxResponse{}
	for _, c := range e.node.inPods() {
		list.Items = append(list.Items, &cri.PodSandbox{
			Id: Container{Pod: c.Pod}.ID(), RuntimeHandler: c.Handler, Metadata: &cri.PodSandboxMetadata{Namespace: "ns", Name: c.Pod, Uid: "uid-" + c.Pod},
		})
	}
	return list, nil
}

func (e engine) ListContainers(context.Context, *cri.ListContainersRequest) (*cri.ListContainersResponse, error) {
	list := &cri.ListContainersResponse{}
	for _, c := range e.node.inPods() {
		if c.Name != "" {
			list.Containers = append(list.Containers, &cri.Container{Id: c.ID(), PodSandboxId: Container{Pod: c.Pod}.ID(), Metadata: &cri.ContainerMetadata{Name: c.Name}})
		}
	}
	return list, nil
}
