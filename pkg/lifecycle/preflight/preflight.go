// Package preflight finds all that stands in the way of setting a host up. It changes nothing.
package preflight

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"

	"pinion/pkg/base/cpulist"
	"pinion/pkg/base/problem"
	"pinion/pkg/config/catalog"
	"pinion/pkg/config/settings"
	"pinion/pkg/cpu/pinning"
	"pinion/pkg/host"
	"pinion/pkg/host/clock"
	"pinion/pkg/host/distro"
	"pinion/pkg/host/firewall"
	"pinion/pkg/host/install"
	"pinion/pkg/host/selinux"
	"pinion/pkg/kubernetes/apiproxy"
	"pinion/pkg/kubernetes/care"
	"pinion/pkg/kubernetes/engine"
	"pinion/pkg/kubernetes/etcd/member"
	"pinion/pkg/kubernetes/feature"
	"pinion/pkg/kubernetes/kubeadm"
	"pinion/pkg/kubernetes/kubevip"
	"pinion/pkg/lifecycle/facts"
	"pinion/pkg/lifecycle/hostsetup"
	"pinion/pkg/network/kernelmods"
	"pinion/pkg/network/resolver"
)

// Check returns the facts of one host with all its problems.
func Check(h *host.Host, s settings.Host, f facts.Facts) facts.Facts {
	if os.Geteuid() != 0 {
		f.Problems.Add("ansible_become", "set ansible_become: true, or connect as root", "Pinion needs root, and runs as user %d", os.Geteuid())
		f.Problems = f.Problems.On(s.Name)
		f.KeptNetworkProblems = f.Problems
		return f
	}
	if s.Etcd && !f.StackedEtcd {
		f.MemberProblems = member.Check(h, s).On(s.Name)
	}
	if s.EtcdOnly() {
		f.Problems = checkEtcdHost(h, s, f).On(s.Name)
		return f
	}
	if f.ChoosesKubeletMode(s) {
		if f.Problems = s.TakeKubeletMode().On(s.Name); f.Problems != nil {
			f.KeptNetworkProblems = f.Problems
			return f
		}
	}
	f.Confines = pinning.Confines(h, &s)
	f.AddressTaken = !f.Adopted() && kubevip.Taken(h, s)
	return checkEitherNetwork(h, s, f)
}

var noSystemd = problem.Problem{Message: "systemd is not running", Fix: "use a host that boots with systemd"}

// checkEtcdHost covers one that is no node.
func checkEtcdHost(h *host.Host, s settings.Host, f facts.Facts) problem.List {
	if !h.Exists("/run/systemd/system") {
		return problem.List{noSystemd}
	}
	s.IPv6 = s.IPv6 && !s.IPv4 // etcd has one address.
	return slices.Concat(checkAddress(s, f), care.Check(h, s), clock.Check(h, s.Clock), distro.CheckPackages(h, s, "", f.OS), checkFirewall(h, s, f))
}

// checkEitherNetwork leaves it to the plan whether an implied network counts. A new host cannot tell what its cluster runs.
func checkEitherNetwork(h *host.Host, s settings.Host, f facts.Facts) facts.Facts {
	if f.Problems = checkAsRoot(h, s, f); s.ImpliesNetwork() {
		s.KeepDefaultNetwork()
		f.KeptNetworkProblems = checkAsRoot(h, s, f)
	}
	return f
}

func checkAsRoot(h *host.Host, s settings.Host, f facts.Facts) (problems problem.List) {
	if !h.Exists("/run/systemd/system") {
		return problem.List{noSystemd}.On(s.Name)
	}
	wanted := f.WantedEngine(s)
	if !f.Adopted() {
		problems = append(problems, checkBuild(h, s, f, wanted)...)
	} else if f.Engine.Name == "" {
		problems.Add("", "repair the engine; Pinion leaves an adopted host's engine alone", "no engine works: %s", f.Engine.Evidence)
	}
	info := f.Engine
	if info.Name == "" || !f.Joined && info.Name != wanted {
		info = engine.Planned(wanted)
	}
	for _, each := range hostsetup.Features() {
		problems = append(problems, each.Check(feature.Pass{Host: h, Settings: &s, Engine: info})...)
	}
	return problems.On(s.Name)
}

// checkBuild covers a host whose engine and Kubernetes are Pinion's to install.
func checkBuild(h *host.Host, s settings.Host, f facts.Facts, wanted string) (problems problem.List) {
	if problems = f.OS.Check(); problems != nil {
		return problems
	}
	_, unknownSums := install.Wanted(h, s, wanted, f.Arch)
	problems = slices.Concat(unknownSums, checkAddress(s, f), checkEngine(h, s, f, wanted), distro.CheckPackages(h, s, wanted, f.OS), checkKernel(h, s, f), checkFirewall(h, s, f),
		kernelmods.Check(h, s.Cluster), kubeadm.CheckFiles(h, s), care.Check(h, s), kubevip.Check(h, s), clock.Check(h, s.Clock))
	if f.Tuned || !f.Joined {
		problems = append(problems, distro.CheckSysctls(h, s)...)
	}
	if f.Foreign && f.ControlPlane {
		problems = append(problems, kubeadm.CheckClaim(h)...)
	}
	if f.Foreign && s.LoadBalancerAPIServer == nil && !apiproxy.Installed(h) {
		problems = append(problems, checkPorts(s, []int{s.APIServerProxyPort})...)
	}
	if f.Joined {
		return problems
	}
	problems = slices.Concat(problems, install.CheckTrust(h, s), resolver.Check(h, s), checkSize(h, s))
	stacked := s.ControlPlane && !s.SeparateEtcd && f.Member == nil
	if stacked {
		problems = append(problems, kubeadm.CheckEtcdDir(h, s)...)
	}
	if !f.Built {
		problems = slices.Concat(problems, checkPorts(s, slices.Concat(hostsetup.Listeners(s, stacked))), checkLeftovers(h))
	}
	return problems
}

func checkAddress(s settings.Host, f facts.Facts) (problems problem.List) {
	addresses, _ := net.InterfaceAddrs()
	for i, family := range s.InUse() {
		ip, joined := f.IPs(s)[i], map[string]string{"ipv4": f.NodeIP, "ipv6": f.NodeIP6}[family.Name]
		switch {
		case ip == "":
			problems.Add(family.IP, "set "+family.IP+" to the address that the node should use", "the host has no default route to take an address from")
		case !slices.ContainsFunc(addresses, func(a net.Addr) bool { return strings.HasPrefix(a.String(), ip+"/") }):
			problems.Add(family.IP, "use one of the host's own addresses; an address behind NAT goes in access_"+family.IP, "%s is on no interface", ip)
		case joined != "" && ip != joined:
			problems.Add(family.IP, "set it back, or remove the node with remove-node.yml and add it again", "is %s, but the node joined with %s", ip, joined)
		}
		if variable := s.RangeOf(ip); variable != "" {
			problems.Add(variable, "choose a range that no host uses", "holds the host's address %s", ip)
		}
	}
	return problems
}

func checkEngine(h *host.Host, s settings.Host, f facts.Facts, wanted string) (problems problem.List) {
	if !s.DeployContainerEngine {
		if info := engine.At(h, cmp.Or(s.CRISocket, engine.Named(wanted).Traits().Endpoint), "the engine is the operator's"); info.Name == "" {
			problems.Add("deploy_container_engine", "start the engine, name its socket in cri_socket, or let Pinion install one", "%s", info.Evidence)
		} else if !f.Joined && !slices.Contains(info.CNIBinDirs, catalog.CNIBinDir) {
			problems.Add("deploy_container_engine", "set the engine's directory of CNI plugins to "+catalog.CNIBinDir+", or let Pinion install an engine",
				"the engine looks for them in %s, where Pinion puts none", strings.Join(info.CNIBinDirs, ", "))
		}
		return problems
	}
	if s.ContainerManager == "" && f.Engine.Name == "" && len(f.Engine.Running) > 1 {
		problems.Add("container_manager", "set it to the one that Kubernetes should use", "the host runs %s", strings.Join(f.Engine.Running, " and "))
	}
	return append(problems, engine.Named(wanted).Check(h, s, f.OS)...)
}

func checkKernel(h *host.Host, s settings.Host, f facts.Facts) problem.List {
	problems := slices.Concat(distro.CheckSwap(h, s.KubeletFailSwapOn), distro.CheckModules(h, f.OS), selinux.Check(h, s.SELinuxState, f.OS.Family == catalog.RHEL))
	if s.KubeletFirewall && !h.Exists("/sys/fs/cgroup/cgroup.controllers") && !h.Exists("/sys/fs/cgroup/unified/cgroup.controllers") {
		problems.Add("kubelet_systemd_hardening", "boot with cgroup v2, or set it to false", "the host has only cgroup v1, where systemd filters no addresses")
	}
	return problems
}

// checkSize refuses a control plane that kubeadm would, once the host had been changed.
func checkSize(h *host.Host, s settings.Host) (problems problem.List) {
	cpus, _ := cpulist.Parse(h.Text("/sys/devices/system/cpu/online")) // The kernel writes it.
	for _, need := range []struct {
		check, unit string
		have, least int
	}{{"NumCPU", "CPUs", cpus.Size(), 2}, {"Mem", "MiB of memory", distro.MemoryKiB(h, "MemTotal") >> 10, 1700}} {
		ignored := slices.ContainsFunc(s.KubeadmIgnorePreflightErrors, func(check string) bool {
			return strings.EqualFold(check, need.check) || strings.EqualFold(check, "all")
		})
		if s.ControlPlane && need.have > 0 && need.have < need.least && !ignored {
			problems.Add("kubeadm_ignore_preflight_errors", "use a larger host, or add "+need.check+" to this list", "a control plane needs %d %s, and the host has %d", need.least, need.unit, need.have)
		}
	}
	return problems
}

func checkPorts(s settings.Host, ports []int) (problems problem.List) {
	for _, port := range ports {
		listener, err := net.Listen("tcp4", ":"+strconv.Itoa(port))
		if err != nil {
			variable := map[int]string{s.KubeAPIServerPort: "kube_apiserver_port", s.APIServerProxyPort: "apiserver_proxy_port"}[port]
			problems.Add(variable, fmt.Sprintf("stop the program that `ss -ltnp sport = :%d` shows", port), "port %d is in use", port)
			continue
		}
		_ = listener.Close()
	}
	return problems
}

func checkFirewall(h *host.Host, s settings.Host, f facts.Facts) problem.List {
	if !f.Firewall || !s.ManageFirewall {
		return nil
	}
	return firewall.Check(h)
}

// checkLeftovers keeps Pinion from building over, and later resetting, another cluster's control plane.
func checkLeftovers(h *host.Host) (problems problem.List) {
	if pods := h.List("/etc/kubernetes/manifests", "kube-*.yaml"); len(pods) > 0 {
		problems.Add("", "finish or reset that installation with the tool that made it", "%s is left from another installation", pods[0])
	}
	return problems
}
