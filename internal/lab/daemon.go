package lab

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/rpc"
	"net/rpc/jsonrpc"
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"pinion/internal/lab/fault"
	"pinion/pkg/cli/bundle"
)

// daemon answers the calls of client.go.
type daemon struct {
	lab     *Lab
	servers map[fault.Target]*fault.Server

	mu       sync.Mutex
	supplies Supplies
	machines map[string]*machine
}

// Serve is the daemon's main function. It returns only on failure.
func (l *Lab) Serve() error {
	// What follows would rearrange the host's mounts and network if it ran anywhere else.
	if os.Getpid() != 1 {
		return errors.New("the daemon runs only in the namespaces that pinion-lab up makes for it")
	}
	unix.Umask(0o022)
	if err := isolateMounts(); err != nil {
		return err
	}
	if err := createNetwork(context.Background()); err != nil {
		return err
	}
	if err := serveDNS(); err != nil {
		return err
	}
	requests, err := os.OpenFile(l.RequestLog(), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	server := rpc.NewServer()
	err = server.RegisterName("Lab", &daemon{lab: l, machines: map[string]*machine{}, servers: map[fault.Target]*fault.Server{
		fault.Mirror:   fault.NewServer(fault.Mirror, MirrorHost, requests),
		fault.Registry: fault.NewServer(fault.Registry, RegistryHost, requests),
	}})
	if err != nil {
		return err
	}
	listener, err := net.Listen("unix", l.socket())
	for err == nil {
		var conn net.Conn
		if conn, err = listener.Accept(); err == nil {
			go server.ServeCodec(jsonrpc.NewServerCodec(conn))
		}
	}
	return err
}

// isolateMounts keeps the lab's mounts from the host, and gives runc and ip a
// /proc that matches the PID namespace and a /run of their own.
func isolateMounts() error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, ""); err != nil {
		return fmt.Errorf("detach the lab's mounts from the host's: %w", err)
	}
	for _, mount := range [][2]string{{"proc", "/proc"}, {"tmpfs", "/run"}} {
		if err := unix.Mount(mount[0], mount[1], mount[0], unix.MS_NOSUID|unix.MS_NODEV, ""); err != nil {
			return fmt.Errorf("mount %s: %w", mount[1], err)
		}
	}
	return nil
}

// Up serves the supplies, and creates and starts their nodes.
func (d *daemon) Up(supplies Supplies, _ *none) error {
	if err := d.adopt(supplies); err != nil {
		return err
	}
	return d.Do(NodeRequest{Action: Start, Nodes: supplies.Options.Nodes}, nil)
}

func (d *daemon) adopt(supplies Supplies) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	nodes, err := ParseNodes(slices.Concat(slices.Collect(maps.Keys(d.machines)), supplies.Options.Nodes)...)
	if err != nil {
		return err
	}
	if guest := d.machines[GuestName]; guest != nil && guest.supplies.Options.hasPorts(guest.node) != supplies.Options.hasPorts(guest.node) {
		return fmt.Errorf("%s was made without the ports of that extra: run pinion-lab down first", GuestName)
	}
	handlers, err := bundle.Serve(supplies.Parts.BundleDirs...)
	if err != nil {
		return err
	}
	mirror := withRepository(handlers.Files, supplies.Base.Repository)
	if err := errors.Join(d.servers[fault.Mirror].Handle(mirror), d.servers[fault.Registry].Handle(handlers.Registry)); err != nil {
		return err
	}
	if err := d.lab.writeSSHFiles(context.Background(), nodes); err != nil {
		return err
	}
	d.supplies = supplies
	for _, node := range nodes {
		if d.machines[node.Name] == nil {
			d.machines[node.Name] = newMachine(d.lab, node, supplies)
		}
	}
	return d.lab.Inventory(supplies, nodes).Write(d.lab.InventoryDir())
}

// withRepository adds the apt repository to the mirror. A ServeMux would answer
// apt's "/./" with a redirect, in which a version's "+" ends up escaped twice.
func withRepository(files http.Handler, dir string) http.Handler {
	repository := http.StripPrefix("/apt/", http.FileServer(http.Dir(dir)))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/apt/") {
			repository.ServeHTTP(w, r)
		} else {
			files.ServeHTTP(w, r)
		}
	})
}

// Do acts on all the nodes at once.
func (d *daemon) Do(request NodeRequest, _ *none) error {
	machines, err := d.find(request.Nodes)
	if err != nil {
		return err
	}
	errs := make([]error, len(machines))
	var group sync.WaitGroup
	for i, m := range machines {
		group.Go(func() {
			if err := m.do(request); err != nil {
				errs[i] = fmt.Errorf("%s %s: %w", request.Action, m.node.Name, err)
			}
		})
	}
	group.Wait()
	return errors.Join(errs...)
}

func (d *daemon) find(names []string) ([]*machine, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	nodes, err := ParseNodes(names...)
	if err != nil {
		return nil, err
	}
	var found []*machine
	for _, node := range nodes {
		if d.machines[node.Name] == nil {
			return nil, fmt.Errorf("the lab has no %[1]s: add it with pinion-lab up --nodes %[1]s", node.Name)
		}
		found = append(found, d.machines[node.Name])
	}
	return found, nil
}

// SetFault replaces one server's fault.
func (d *daemon) SetFault(f fault.Fault, _ *none) error {
	if err := f.Validate(); err != nil {
		return err
	}
	return d.servers[f.Target].Set(f)
}

// Status describes the lab.
func (d *daemon) Status(_ none, status *Status) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	nodes, err := ParseNodes(slices.Collect(maps.Keys(d.machines))...)
	for _, node := range nodes {
		status.Nodes = append(status.Nodes, NodeStatus{Name: node.Name, Address: node.Address(), Running: d.machines[node.Name].running()})
	}
	for _, target := range []fault.Target{fault.Mirror, fault.Registry} {
		if f := d.servers[target].Fault(); f.Mode != fault.None {
			status.Faults = append(status.Faults, f)
		}
	}
	status.Supplies = d.supplies
	return err
}
