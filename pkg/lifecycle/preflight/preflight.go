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

	"pinion/pkg/base/problem"
	"pinion/pkg/config/catalog"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/host/clock"
	"pinion/pkg/host/distro"
	"pinion/pkg/kubernetes/apiproxy"
	"pinion/pkg/kubernetes/care"
	"pinion/pkg/kubernetes/engine"
	"pinion/pkg/kubernetes/etcd/member"
	"pinion/pkg/kubernetes/feature"
	"pinion/pkg/kubernetes/kubeadm"
	"pinion/pkg/kubernetes/kubevip"
	"pinion/pkg/lifecycle/facts"
	"pinion/pkg/lifecycle/hostsetup"
	"pinion/pkg/network/defaultnet"
	"pinion/pkg/network/kernelmods"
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
	problems := slices.Concat(checkAddress(s, f), care.Check(h, s), clock.Check(h, s.Clock), distro.CheckPackages(h, s, "", f.OS))
	if f.Member == nil {
		problems = append(problems, checkFirewall(h, s)...)
	}
	return problems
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
	if f.OS.Family == "" {
		problems.Add("", "use a host of the Debian, Ubuntu or RHEL family", "Pinion cannot install on %q", f.OS.ID)
		return problems
	}
	_, unknownSums := s.CatalogWith(wanted).Files(f.Arch)
	problems = slices.Concat(unknownSums, checkAddress(s, f), checkEngine(h, s, f, wanted), distro.CheckPackages(h, s, wanted, f.OS), checkKernel(h, s),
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
	problems = append(problems, checkFirewall(h, s)...)
	stacked := s.ControlPlane && !s.SeparateEtcd && f.Member == nil
	if stacked {
		problems = append(problems, kubeadm.CheckEtcdDir(h, s)...)
	}
	if !f.Built {
		problems = slices.Concat(problems, checkPorts(s, slices.Concat(listeners(s, stacked))), checkLeftovers(h))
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
		}
		return problems
	}
	if s.ContainerManager == "" && f.Engine.Name == "" && len(f.Engine.Running) > 1 {
		problems.Add("container_manager", "set it to the one that Kubernetes should use", "the host runs %s", strings.Join(f.Engine.Running, " and "))
	}
	return append(problems, engine.Named(wanted).Check(h, s, f.OS)...)
}

func checkKernel(h *host.Host, s settings.Host) (problems problem.List) {
	if swaps := strings.Split(h.Text("/proc/swaps"), "\n"); len(swaps) > 1 && s.KubeletFailSwapOn {
		problems.Add("kubelet_fail_swap_on", "run swapoff -a and take swap out of /etc/fstab, or set kubelet_fail_swap_on: false",
			"swap is on (%s), and kubelet would not start", strings.Fields(swaps[1])[0])
	}
	if h.Text("/sys/fs/selinux/enforce") == "1" {
		problems.Add("", "run setenforce 0 and set SELINUX=permissive in /etc/selinux/config", "SELinux is enforcing, and Pinion ships no policy for its programs")
	}
	if s.KubeletFirewall && !h.Exists("/sys/fs/cgroup/cgroup.controllers") && !h.Exists("/sys/fs/cgroup/unified/cgroup.controllers") {
		problems.Add("kubelet_systemd_hardening", "boot with cgroup v2, or set it to false", "the host has only cgroup v1, where systemd filters no addresses")
	}
	if !h.Exists("/sys/fs/cgroup/cgroup.controllers") && s.KubeletFailCgroupV1 && catalog.Minor(s.KubeVersion) >= 35 {
		problems.Add("kubelet_fail_cgroup_v1", "boot with cgroup v2, or set kubelet_fail_cgroup_v1: false", "the host is on cgroup v1, which kubelet %s refuses", s.KubeVersion)
	}
	return problems
}

// listeners returns the TCP ports that other nodes dial, and those used on loopback alone.
func listeners(s settings.Host, withEtcd bool) (open, local []int) {
	if !s.EtcdOnly() {
		open, local = []int{10250}, []int{10248}
	}
	if s.ControlPlane {
		open, local = append(open, s.KubeAPIServerPort), append(local, 10257, 10259)
	}
	if withEtcd {
		open = append(open, 2379, 2380)
	}
	if s.LoadBalancerAPIServer == nil {
		local = append(local, s.APIServerProxyPort)
	}
	return open, local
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

func checkFirewall(h *host.Host, s settings.Host) (problems problem.List) {
	if !h.Unit("firewalld.service").Active {
		return nil
	}
	open, _ := listeners(s, s.Etcd || s.ControlPlane && !s.SeparateEtcd)
	var rules, missing []string
	for _, port := range open {
		rules = append(rules, fmt.Sprintf("-port=%d/tcp", port))
	}
	ports, families := defaultnet.Ports(s.Cluster), s.InUse()
	if s.EtcdOnly() {
		ports, families = nil, nil
	}
	for _, port := range ports {
		rules = append(rules, "-port="+port)
	}
	for _, rule := range rules {
		if _, err := h.Query("firewall-cmd", "--query"+rule); err != nil {
			missing = append(missing, "firewall-cmd --permanent --add"+rule)
		}
	}
	for _, family := range families {
		if _, err := h.Query("firewall-cmd", "--zone=trusted", "--query-source="+family.Pods); err != nil {
			missing = append(missing, "firewall-cmd --permanent --zone=trusted --add-source="+family.Pods)
		}
	}
	if len(missing) > 0 {
		problems.Add("", "run "+strings.Join(missing, "; ")+"; firewall-cmd --reload", "firewalld would block the cluster's traffic")
	}
	return problems
}

// checkLeftovers keeps Pinion from building over, and later resetting, another cluster's control plane.
func checkLeftovers(h *host.Host) (problems problem.List) {
	if pods := h.List("/etc/kubernetes/manifests", "kube-*.yaml"); len(pods) > 0 {
		problems.Add("", "finish or reset that installation with the tool that made it", "%s is left from another installation", pods[0])
	}
	return problems
}
