package sriov

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"google.golang.org/grpc"
	podresources "k8s.io/kubelet/pkg/apis/podresources/v1"

	"pinion/pkg/base/change"
	"pinion/pkg/base/names"
	"pinion/pkg/config/settings"
	"pinion/pkg/config/settings/settingstest"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/feature"
	"pinion/pkg/network/sriov/layout"
	"pinion/pkg/network/sriov/pci"
)

type vars = map[string]any

// card is a port as sysfs shows it.
type card struct {
	link, bus, id, driver, vfDriver string
	node, most                      int
}

var cards = []card{
	{"eno1", "01", "14e4:165f", "tg3", "", 0, 0},
	{"ens1f0", "3b", "8086:159b", "ice", "iavf", 0, 64},
	{"ens1f1", "3c", "8086:159b", "ice", "iavf", 0, 64},
	{"ens2np0", "af", "15b3:101d", "mlx5_core", "mlx5_core", 1, 8},
	{"ens3np0", "d8", "15b3:1017", "mlx5_core", "mlx5_core", 1, 0},
}

func (c card) address() string { return "0000:" + c.bus + ":00.0" }
func (c card) vf(i int) string { return fmt.Sprintf("0000:%s:%02x.%d", c.bus, 1+i/8, i%8) }

// server is a file tree that answers writes to sysfs and the ip command as a kernel does.
type server struct {
	podresources.UnimplementedPodResourcesListerServer
	t    *testing.T
	root string
	// did has the writes and the commands of the last pass. The one numbered failAt fails, as if the run had been killed.
	did    []string
	failAt int
	// addresses are by interface, and holders and offered by VF.
	addresses, offered map[string]string
	holders            map[string]layout.Holder
	iommu              bool
	// unloaded are the new VFs whose driver udev is still to load.
	unloaded []string
	// unnamed are the ports that udev is still to rename.
	unnamed []card
}

func newServer(t *testing.T, iommu bool) *server {
	root, err := os.MkdirTemp("", "") // A socket's path must be short.
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(root) })
	s := &server{t: t, root: root, iommu: iommu, addresses: map[string]string{}, offered: map[string]string{}, holders: map[string]layout.Holder{}}
	for file, text := range map[string]string{"/proc/cmdline": "BOOT_IMAGE=/vmlinuz ro", intelTable: "", "/program": "", "/etc/default/grub": "", names.KubeletKubeconfig: "",
		"/boot/loader/entries/a.conf": "linux /vmlinuz\noptions ro", "/boot/grub2/grubenv": "", "/var/lib/kubelet/pod-resources/.keep": ""} {
		s.put(file, text)
	}
	listener, err := net.Listen("unix", root+"/var/lib/kubelet/pod-resources/kubelet.sock")
	s.must(err)
	kubelet := grpc.NewServer()
	podresources.RegisterPodResourcesListerServer(kubelet, s)
	go func() { _ = kubelet.Serve(listener) }()
	t.Cleanup(kubelet.Stop)
	s.boot()
	s.settle()
	return s
}

func (s *server) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *server) put(file, text string) {
	s.must(errors.Join(os.MkdirAll(filepath.Dir(s.root+file), 0o755), os.WriteFile(s.root+file, []byte(text+"\n"), 0o644)))
}

func (s *server) link(file, target string) {
	s.must(errors.Join(os.MkdirAll(filepath.Dir(s.root+file), 0o755), os.MkdirAll(s.root+target, 0o755), os.Symlink(target, s.root+file)))
}

// boot leaves the ports switched off, with no VFs and with the kernel's names.
func (s *server) boot() {
	s.must(os.RemoveAll(s.root + "/sys/bus"))
	s.must(os.RemoveAll(s.root + "/sys/class"))
	s.put(pci.Bus+"/drivers/vfio-pci/bind", "")
	for _, c := range cards {
		dir := pci.Devices + "/" + c.address()
		for file, value := range (vars{"class": "0x020000", "vendor": "0x" + c.id[:4], "device": "0x" + c.id[5:], "numa_node": c.node}) {
			s.put(dir+"/"+file, fmt.Sprint(value))
		}
		if c.vfDriver != "" {
			s.put(dir+"/sriov_totalvfs", strconv.Itoa(c.most))
			s.put(dir+"/sriov_numvfs", "0")
		}
		if s.iommu {
			s.link(dir+"/iommu_group", "/sys/kernel/iommu_groups/"+c.bus)
		}
		s.bind(c.address(), c.driver, "eth"+c.bus)
	}
	s.unnamed = cards
}

func (s *server) bind(address, driver, link string) {
	dir := pci.Devices + "/" + address
	s.link(dir+"/driver", pci.Bus+"/drivers/"+driver)
	if s.put(dir+"/enable", "0"); driver != layout.VFIO {
		for file, value := range map[string]string{"type": "1", "mtu": "1500", "flags": "0x1002", "address": "02:00:00:00:00:0" + address[len(address)-1:]} {
			s.put(dir+"/net/"+link+"/"+file, value)
		}
		s.must(os.RemoveAll(s.root + "/sys/class/net/" + link))
		s.link("/sys/class/net/"+link+"/device", dir)
	}
}

func cardOf(address string) card {
	return cards[slices.IndexFunc(cards, func(c card) bool { return c.bus == address[5:7] })]
}

func vfLink(address string) string {
	return cardOf(address).link + "v" + address[len(address)-1:]
}

func (s *server) note(what string) error {
	if s.did = append(s.did, what); len(s.did) == s.failAt {
		return errors.New("killed")
	}
	return nil
}

func (s *server) write(file, value string) error {
	if s.failAt > 0 && len(s.did) >= s.failAt {
		return errors.New("killed")
	} else if err := s.note(path.Base(file) + "=" + strings.TrimSpace(value)); err != nil {
		return err
	}
	switch dir := path.Dir(file); path.Base(file) {
	case "sriov_numvfs":
		c, had := cardOf(path.Base(dir)), len(s.port(path.Base(dir)).VFs)
		count, _ := strconv.Atoi(value)
		if had > 0 && count > 0 {
			return syscall.EBUSY
		}
		s.unloaded = nil
		for i := range had {
			s.must(errors.Join(os.RemoveAll(s.root+pci.Devices+"/"+c.vf(i)), os.Remove(fmt.Sprint(s.root, dir, "/virtfn", i))))
		}
		for i := range count {
			s.link(fmt.Sprint(dir, "/virtfn", i), pci.Devices+"/"+c.vf(i))
			s.link(pci.Devices+"/"+c.vf(i)+"/physfn", dir)
			s.put(pci.Devices+"/"+c.vf(i)+"/class", "0x020000")
			s.unloaded = append(s.unloaded, c.vf(i))
		}
		s.put(file, value)
	case "unbind":
		s.must(errors.Join(os.Remove(s.root+dir), os.RemoveAll(s.root+path.Dir(dir)+"/net")))
	case "drivers_probe":
		if s.unloaded != nil {
			return nil
		}
		driver := s.host(false).Text(pci.Devices + "/" + value + "/driver_override")
		if driver == "" {
			driver = cardOf(value).vfDriver
		}
		s.bind(value, driver, vfLink(value))
	default:
		s.put(file, value)
	}
	return nil
}

func (s *server) host(check bool) *host.Host {
	h := host.New(s.t.Context(), s.root, &change.Log{Check: check})
	h.Exec = func(_ context.Context, c host.Command) (string, error) {
		switch line := strings.Join(c.Argv, " "); {
		case strings.HasPrefix(line, "ip -json"):
			return `[{"addr_info": [{"local": "` + s.addresses[c.Argv[5]] + `"}]}]`, nil
		case strings.HasPrefix(line, "ip link set dev"):
			if err := s.note(strings.Join(c.Argv[4:], " ")); err != nil {
				return "", err
			}
			// udev is the quicker, as it can be.
			if s.rename(); !h.Exists("/sys/class/net/" + c.Argv[4]) {
				return "", errors.New("Cannot find device " + c.Argv[4])
			}
			s.setLink(c.Argv[4], c.Argv[5:]...)
		case strings.HasPrefix(line, "udevadm settle"):
			s.settle()
		case c.Argv[0] == "modprobe":
			s.put("/dev/infiniband/rdma_cm", "")
			return "", s.note(line)
		case strings.HasPrefix(line, "systemctl show --property"):
			return "ActiveState=active\nUnitFileState=enabled", nil
		}
		return "", nil
	}
	return h
}

func (s *server) rename() {
	for _, c := range s.unnamed {
		for _, dir := range []string{"/sys/class/net/", pci.Devices + "/" + c.address() + "/net/"} {
			s.must(os.Rename(s.root+dir+"eth"+c.bus, s.root+dir+c.link))
		}
	}
	s.unnamed = nil
}

func (s *server) settle() {
	s.rename()
	for _, vf := range s.unloaded {
		s.bind(vf, cardOf(vf).vfDriver, vfLink(vf))
	}
	s.unloaded = nil
}

func (s *server) setLink(link string, words ...string) {
	dir := strings.TrimPrefix(s.host(false).Path("/sys/class/net/"+link+"/device"), s.root) + "/net/" + link
	switch words[0] {
	case "up", "down":
		s.put(dir+"/flags", map[string]string{"up": "0x1003", "down": "0x1002"}[words[0]])
	case "mtu":
		s.put(dir+"/mtu", words[1])
	}
}

func (s *server) List(context.Context, *podresources.ListPodResourcesRequest) (*podresources.ListPodResourcesResponse, error) {
	var list podresources.ListPodResourcesResponse
	for id, holder := range s.holders {
		list.PodResources = append(list.PodResources, &podresources.PodResources{Namespace: path.Dir(holder.Pod), Name: path.Base(holder.Pod),
			Containers: []*podresources.ContainerResources{{Devices: []*podresources.ContainerDevices{{ResourceName: holder.Resource, DeviceIds: []string{id}}}}}})
	}
	return &list, nil
}

func (s *server) GetAllocatableResources(context.Context, *podresources.AllocatableResourcesRequest) (*podresources.AllocatableResourcesResponse, error) {
	var list podresources.AllocatableResourcesResponse
	for id, resource := range s.offered {
		list.Devices = append(list.Devices, &podresources.ContainerDevices{ResourceName: resource, DeviceIds: []string{id}})
	}
	return &list, nil
}

func (s *server) port(address string) pci.Port {
	port, _ := pci.PortAt(s.host(false), address)
	return port
}

// ports describes those that are not as a boot leaves them.
func (s *server) ports() string {
	var lines []string
	for _, port := range pci.Ports(s.host(false)) {
		line := fmt.Sprintf("%s up=%t %d", port.Link, port.Up, port.MTU)
		for _, vf := range port.VFs {
			line += " " + strings.TrimSuffix(strings.TrimSuffix(fmt.Sprint(vf.Driver, "/", vf.MTU), "/0"), "/1500")
		}
		if !strings.HasSuffix(line, "up=false 1500") {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "; ")
}

func (s *server) kernel(h *host.Host) layout.Kernel { return layout.Kernel{Host: h, Write: s.write} }

func (s *server) feature() Feature {
	return Feature{kernel: s.kernel, ExclusiveNodes: func(*host.Host, *settings.Host) []int { return []int{0} }}
}

func (s *server) pass(window feature.Window, pools ...vars) feature.Pass {
	s.did = nil
	settings := settingstest.Host(s.t, vars{"sriov_pools": pools})
	return feature.Pass{Host: s.host(false), Settings: &settings, Window: window, Binary: func(string) (string, error) { return s.root + "/program", nil }}
}

// apply wants a pass that preflight lets through, and after it these ports.
func (s *server) apply(window feature.Window, want string, pools ...vars) feature.Result {
	s.t.Helper()
	s.must(s.feature().Check(s.pass(window, pools...)).Err())
	result, err := s.feature().Apply(s.pass(window, pools...))
	if s.must(err); s.ports() != want {
		s.t.Fatalf("got  %s\nwant %s\nafter %q", s.ports(), want, s.did)
	}
	return result
}
