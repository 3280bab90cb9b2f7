package kubeadm

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"pinion/pkg/base/ordered"
	"pinion/pkg/base/render"
	"pinion/pkg/base/tree"
	"pinion/pkg/config/live"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/apiserver"
	"pinion/pkg/kubernetes/staticpod"
)

// usualFlags has each component's defaults, for the flags that Kubespray writes.
var usualFlags = map[string]string{
	staticpod.APIServer: `anonymous-auth=true bind-address=0.0.0.0 bind-address=:: default-not-ready-toleration-seconds=300 default-unreachable-toleration-seconds=300
		enable-aggregator-routing=false endpoint-reconciler-type=lease etcd-compaction-interval=5m event-ttl=1h profiling=true request-timeout=1m
		service-account-lookup=true service-node-port-range=30000-32767 storage-backend=etcd3`,
	staticpod.ControllerManager: `leader-elect-lease-duration=15s leader-elect-renew-deadline=10s node-monitor-period=5s node-monitor-grace-period=50s profiling=true
		terminated-pod-gc-threshold=12500 flex-volume-plugin-dir=/usr/libexec/kubernetes/kubelet-plugins/volume/exec`,
	staticpod.Scheduler: `profiling=true`,
	staticpod.Etcd:      UsualEtcdFlags,
}

// UsualEtcdFlags has the same of etcd.
const UsualEtcdFlags = `metrics=basic election-timeout=1000 heartbeat-interval=100 quota-backend-bytes=2147483648 max-request-bytes=1572864 log-level=info
	max-snapshots=5 max-wals=5 auto-compaction-retention=0 proxy=off`

// ignoredFlags name the same files and members under Pinion, or do nothing.
const ignoredFlags = `etcd-cafile etcd-certfile etcd-keyfile etcd-servers apiserver-count configure-cloud-routes node-cidr-mask-size* initial-cluster* name ` + EncryptionFlag

const usualProxy = `bindAddress=0.0.0.0 clientConnection/burst=10 clientConnection/burst=0 clientConnection/qps=5 clientConnection/qps=0
	clientConnection/contentType=application/vnd.kubernetes.protobuf configSyncPeriod=15m configSyncPeriod=0s mode=iptables oomScoreAdj=-999
	conntrack/maxPerCore=32768 conntrack/min=131072 conntrack/tcpCloseWaitTimeout=1h conntrack/tcpEstablishedTimeout=24h
	healthzBindAddress=0.0.0.0:10256 metricsBindAddress=127.0.0.1:10249 iptables/masqueradeBit=14 ipvs/scheduler=rr
	iptables/syncPeriod=30s iptables/syncPeriod=0s ipvs/syncPeriod=30s ipvs/syncPeriod=0s`

// Compare lists what Reconfigure would change or lose of another installer's static pods.
func Compare(h *host.Host, n Node) (found live.Differences, err error) {
	if raises, err := RaisesEtcd(h, n); err != nil {
		return nil, err
	} else if raises {
		n.Settings.EtcdImageTag = EtcdTag(h) // That waits for an upgrade.
	}
	rendered, err := renderPods(h, n)
	if err != nil {
		return nil, err
	}
	config := n.clusterConfig()
	given := map[string][]argument{staticpod.APIServer: config.APIServer.ExtraArgs, staticpod.ControllerManager: config.ControllerManager.ExtraArgs,
		staticpod.Scheduler: config.Scheduler.ExtraArgs, staticpod.Etcd: config.Etcd.Local.ExtraArgs}
	for _, name := range n.components() {
		running, wanted, asked := staticpod.Read(h, name), staticpod.Parse(rendered[name]), map[string]any{}
		for _, flag := range given[name] {
			asked[flag.Name] = flag.Value
		}
		flags := running.Flags()
		if name == staticpod.Scheduler && isPlainSchedulerConfig(h.Text(running.HostPath("config"))) {
			delete(flags, "config")
		}
		c := live.Comparison{Part: name, Live: live.Flags(flags), Wanted: live.Flags(wanted.Flags()), Asked: asked, Settings: n.Settings,
			Defaults: usualFlags[name], Ignored: ignoredFlags, Own: "image", Fixed: "service-account-issuer advertise-address data-dir",
			Place: name, Extra: flagVariables[name], Variables: map[string]string{quotaFlag: "etcd_quota_backend_bytes", "cluster-name": "cluster_name"}}
		c.Live["image"], c.Wanted["image"] = running.Image, wanted.Image
		for _, d := range c.Differences() {
			if d.Keep["cluster_name"] != nil {
				d.Keep["dns_domain"] = n.Settings.DNSDomain // It would follow that.
			}
			found = append(found, n.withFile(h, running, d))
		}
		found = append(found, live.Comparison{Part: name + "/env", Live: environment(running), Wanted: environment(wanted), Own: "*_proxy *_PROXY"}.Differences()...)
	}
	return found, nil
}

func environment(pod staticpod.Pod) map[string]any {
	values := map[string]any{}
	for _, variable := range pod.Env {
		values[variable.Name] = variable.Value
	}
	return values
}

// withFile judges a flag that names a file by the file. Keeping the flag takes its mount too.
func (n Node) withFile(h *host.Host, running staticpod.Pod, d live.Difference) live.Difference {
	file := running.HostPath(d.Setting)
	if !path.IsAbs(d.Live) || !h.Exists(file) {
		return d
	}
	replacement := apiserver.For(n.Settings.Cluster).Files[d.Wanted]
	if d.Wanted == apiserver.DefaultAuditPolicy {
		replacement, _ = render.Template(templates, "audit-policy.yaml", nil) // It takes no input.
	}
	if d.Fate == live.Changed && replacement != nil && !sameDocument(h.Text(file), string(replacement)) {
		d.Fate, d.Keep = live.Lost, map[string]any{flagVariables[d.Part]: map[string]any{d.Setting: d.Live}}
		d.Wanted += ", which says something else"
	}
	volume := map[string]any{"name": d.Setting, "hostPath": file, "mountPath": d.Live}
	if d.Setting == "audit-log-path" {
		volume["hostPath"], volume["mountPath"], volume["readOnly"] = path.Dir(file), path.Dir(d.Live), false
	}
	if d.Keep != nil && !strings.HasPrefix(d.Live, PKIDir+"/") {
		d.Keep[volumeVariables[d.Part]] = []any{volume}
	}
	return d
}

func sameDocument(a, b string) bool {
	var first, second any
	return yaml.Unmarshal([]byte(a), &first) == nil && yaml.Unmarshal([]byte(b), &second) == nil && reflect.DeepEqual(first, second)
}

// isPlainSchedulerConfig is true of Kubespray's own, which has only defaults.
func isPlainSchedulerConfig(text string) bool {
	var config map[string]any
	return yaml.Unmarshal([]byte(text), &config) == nil && config != nil && live.Comparison{Live: config, Ignored: "apiVersion kind clientConnection/kubeconfig",
		Defaults: "leaderElection/leaseDuration=15s leaderElection/renewDeadline=10s"}.Differences() == nil
}

// CompareObjects does the same for TakeOverObjects, but for CoreDNS.
func CompareObjects(h *host.Host, n Node) (live.Differences, error) {
	text, err := kubectl(h, "get", "configmap", storedConfig, "--output", "jsonpath={.data.ClusterConfiguration}")
	c := live.Comparison{Part: "kubeadm", Settings: n.Settings, Own: "controlPlaneEndpoint imageRepository clusterName",
		Ignored:  "apiVersion kubernetesVersion certificatesDir apiServer controllerManager scheduler etcd dns proxy networking",
		Defaults: "certificateValidityPeriod=8760h caCertificateValidityPeriod=87600h encryptionAlgorithm=RSA-2048"}
	if err := cmp.Or(err, yaml.Unmarshal([]byte(text), &c.Live), yaml.Unmarshal(documents(n.clusterConfig()), &c.Wanted)); err != nil {
		return nil, err
	}
	found := c.Differences()
	// A control plane keeps the names that its certificate has. The next one would not get them.
	endpoint, _, _ := net.SplitHostPort(tree.Text(c.Live, "controlPlaneEndpoint"))
	listed, _ := tree.At(c.Live, "apiServer", "certSANs").([]any)
	var lost []string
	service := netip.MustParsePrefix(n.Settings.InUse()[0].Services).Addr().Next().String()
	given := append([]string{n.IP, n.Settings.NodeName(), service}, n.Cluster.SANs...)
	for _, item := range append(listed, endpoint) {
		if name := fmt.Sprint(item); !slices.Contains(given, name) && !usualName.MatchString(name) {
			lost = ordered.Unique(lost, []string{name})
		}
	}
	if lost != nil {
		found = append(found, live.Difference{Part: "kubeadm", Setting: "certSANs", Live: strings.Join(lost, ","), Fate: live.Lost,
			Keep: map[string]any{"supplementary_addresses_in_ssl_keys": slices.Concat(n.Settings.SupplementaryAddressesInSSLKeys, lost)}})
	}
	ofProxy, err := compareProxy(h, n)
	return append(found, ofProxy...), err
}

var usualName = regexp.MustCompile(`^(|::1|kubernetes(\.default(\.svc.*)?)?)$`)

func compareProxy(h *host.Host, n Node) (live.Differences, error) {
	text, err := kubectl(h, "get", "configmap", kubeProxy, "--ignore-not-found", `--output=jsonpath={.data.config\.conf}`)
	switch {
	case err != nil:
		return nil, err
	case (text == "") != n.Settings.KubeProxyRemove:
		state := map[bool]string{true: "absent", false: "present"}
		return live.Differences{live.Stays(kubeProxy, "DaemonSet", state[text == ""], state[text != ""], "kube_proxy_remove", text == "")}, nil
	case text == "":
		return nil, nil
	}
	_, manifests, err := renderAddons(h, n)
	if err != nil {
		return nil, err
	}
	wanted, err := parseObjects(manifests)
	// Another mode would leave the rules of this one behind.
	c := live.Comparison{Part: kubeProxy, Settings: n.Settings, Defaults: usualProxy, Ignored: "hostnameOverride logging", Fixed: "mode", Place: kubeProxy,
		Variables: map[string]string{"mode": "kube_proxy_mode", "ipvs/strictARP": "kube_proxy_strict_arp", "conntrack/maxPerCore": "kube_proxy_conntrack_max_per_core",
			"conntrack/tcpCloseWaitTimeout": "kube_proxy_conntrack_tcp_close_wait_timeout", "conntrack/tcpEstablishedTimeout": "kube_proxy_conntrack_tcp_established_timeout"}}
	if err := cmp.Or(err, yaml.Unmarshal([]byte(text), &c.Live), yaml.Unmarshal([]byte(wanted["ConfigMap/"+kubeProxy].Data["config.conf"]), &c.Wanted)); err != nil {
		return nil, err
	}
	return c.Differences(), nil
}
