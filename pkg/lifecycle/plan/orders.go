package plan

import (
	"cmp"
	"net"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/util/sets"

	"pinion/pkg/base/ordered"
	"pinion/pkg/kubernetes/apiproxy"
	"pinion/pkg/kubernetes/etcd/etcdclient"
	"pinion/pkg/kubernetes/kubeadm"
)

// address is where others dial a host, which may be outside the run or down.
func (p *planner) address(name string) string {
	node, _ := p.node(name)
	return cmp.Or(p.host(name).AccessIP, p.Facts[name].IP(p.host(name)), node.IP)
}

func (p *planner) orderHosts() {
	s := p.ClusterSettings
	port := strconv.Itoa(s.KubeAPIServerPort)
	shared := kubeadm.Cluster{Endpoint: cmp.Or(p.cluster.Endpoint, s.Endpoint()), CertDir: cmp.Or(p.cluster.CertDir, kubeadm.PKIDir), EtcdServers: p.Plan.EtcdServers}
	shared.SANs = append([]string{"127.0.0.1", "localhost", s.APIServerLoadBalancerDomainName, p.settings().VirtualAddress()}, s.SupplementaryAddressesInSSLKeys...)
	if s.LoadBalancerAPIServer != nil {
		shared.SANs = append(shared.SANs, s.LoadBalancerAPIServer.Address)
	}
	// Kubespray's kube-proxy dials a local proxy even where kubelets do not.
	proxy := apiproxy.Config{Port: cmp.Or(loopbackPort(shared.Endpoint), loopbackPort(p.cluster.ProxyEndpoint))}

	acting, known := sets.New(p.Plan.Hosts...), map[string]bool{}
	peers, membersChange := map[string]string{}, false
	for _, name := range p.Run.Inventory.ControlPlanes {
		_, isNode := p.node(name)
		known[p.host(name).NodeName()] = true
		joined := isNode || p.Facts[name].Joined
		leaving, coming := p.does.Removes && acting.Has(name), p.does.AddsNodes && acting.Has(name) && !joined
		membersChange = membersChange || leaving || coming
		// kubeadm adds each host's own address to its certificate.
		shared.SANs = append(shared.SANs, p.host(name).AccessIP)
		if joined && !leaving || coming {
			proxy.Backends = append(proxy.Backends, net.JoinHostPort(p.address(name), port))
			peers[p.host(name).NodeName()] = etcdclient.PeerURL(p.Facts[name].IP(p.host(name)))
		}
	}
	for name, node := range p.cluster.Nodes {
		if node.ControlPlane && !known[name] {
			p.warn("the control plane %s is in the cluster but not in kube_control_plane", name)
			proxy.Backends = append(proxy.Backends, net.JoinHostPort(node.IP, port))
		}
	}
	slices.Sort(proxy.Backends)
	shared.SANs = slices.DeleteFunc(ordered.Unique(shared.SANs), func(name string) bool { return name == "" })

	p.Plan.Proxy, p.Plan.JoinServer = proxy, "https://"+shared.Endpoint
	if proxy.Port != 0 {
		p.Plan.JoinServer = "https://" + net.JoinHostPort("127.0.0.1", strconv.Itoa(proxy.Port))
	}
	if p.Plan.AdminServer = "https://" + net.JoinHostPort(p.address(p.Plan.APIHost), port); s.LoadBalancerAPIServer != nil {
		p.Plan.AdminServer = "https://" + s.Endpoint()
	} else if address := p.settings().VirtualAddress(); address != "" && !p.Plan.Adopted {
		p.Plan.VirtualServer = "https://" + net.JoinHostPort(address, port)
	}
	for _, name := range slices.Concat(p.Plan.Hosts, p.Plan.EtcdHosts) {
		orders := Orders{Action: p.Action, Engine: p.Facts[name].WantedEngine(p.host(name)), Init: name == p.Plan.First, Cluster: shared, Proxy: proxy, Member: p.members[name],
			Withheld: p.withheld[name], RebootTimeout: p.Run.RebootTimeout.Duration, Dead: p.does.Removes && !p.Run.ResetNodes}
		node, _ := p.node(name)
		orders.Parked = node.Unschedulable && !node.Cordoned
		if p.does.Restores && p.etcd == nil {
			orders.EtcdPeers = peers
		}
		p.Orders[name] = orders
	}
	if !membersChange || proxy.Port == 0 {
		return
	}
	for _, name := range p.Run.Inventory.Nodes {
		// A worker that has outlived its control planes is in no list of Nodes yet.
		if _, isNode := p.node(name); (isNode || p.Plan.First != "") && p.Facts[name].Joined && !acting.Has(name) {
			p.Plan.ProxyUpdates = append(p.Plan.ProxyUpdates, name)
		}
	}
}

func loopbackPort(endpoint string) int {
	address, port, _ := net.SplitHostPort(endpoint)
	if number, _ := strconv.Atoi(port); address == "localhost" || net.ParseIP(address).IsLoopback() {
		return number
	}
	return 0
}
