package parts

import (
	"maps"
	"slices"
	"strings"

	"pinion/pkg/config/catalog"
)

// The versions that the package registries have. They may differ from the product's defaults, and
// Set.Vars then says so.
const (
	containerdVersion  = catalog.ContainerdVersion
	runcVersion        = "1.4.1"
	cniVersion         = catalog.CNIPluginsVersion
	criDockerdVersion  = "0.4.3"
	corednsVersion     = "1.12.1"
	flannelVersion     = catalog.FlannelVersion
	multusVersion      = catalog.MultusVersion
	whereaboutsVersion = catalog.WhereaboutsVersion
	// crictl is newer than the cluster because this release builds on the product's Kubernetes libraries.
	crictlVersion = "1.36.0"
	// etcdVersion is that in Debian 13. kubeadm picks etcd's flags by the tag.
	etcdVersion = "3.5.16"
	etcdTag     = etcdVersion + "-0"
)

const (
	containerdModule  = "github.com/containerd/containerd/v2"
	cniModule         = "github.com/containernetworking/plugins"
	crictlModule      = "sigs.k8s.io/cri-tools"
	criDockerdModule  = "github.com/Mirantis/cri-dockerd"
	corednsModule     = "github.com/coredns/coredns"
	flannelModule     = "github.com/flannel-io/flannel"
	multusModule      = "gopkg.in/k8snetworkplumbingwg/multus-cni.v4"
	whereaboutsModule = "github.com/k8snetworkplumbingwg/whereabouts"
)

// sharedModules hold the tools to the product's versions of client-go, gRPC and all below them, so
// that these are compiled once for the product and every tool. That is most of a cold start.
var sharedModules = map[string]string{
	containerdModule:      "v" + containerdVersion,
	"helm.sh/helm/v4":     "v4.2.4",
	"k8s.io/kubectl":      "v0.36.3",
	"k8s.io/kubelet":      "v0.36.3",
	"golang.org/x/oauth2": "v0.36.0",
}

var (
	containerdPrograms = []string{"containerd", "containerd-shim-runc-v2", "ctr"}
	multusPrograms     = []string{"multus", "multus-daemon", "multus-shim", "install_multus", "thin_entrypoint", "passthru-cni"}
	cniPlugins         = []string{
		"main/bridge", "main/loopback", "main/macvlan", "main/ipvlan", "main/vlan", "main/host-device",
		"ipam/host-local", "ipam/static", "meta/portmap", "meta/bandwidth", "meta/tuning",
	}
	// corednsPlugins are those of kubeadm's Corefile, and of the usual DNS variables. The full set brings in several cloud SDKs.
	corednsPlugins = []string{"cache", "errors", "forward", "health", "hosts", "kubernetes", "loadbalance", "loop", "metrics", "ready", "reload", "rewrite"}
)

// pauseSource does what upstream's pause does: it waits for a signal and leaves no zombies. With -v, as in the Job
// that kubeadm runs before an upgrade, it ends at once.
const pauseSource = `package main

import (
	"os"
	"os/signal"
	"syscall"
)

func main() {
	if len(os.Args) > 1 && os.Args[1] == "-v" {
		return
	}
	signal.Ignore(syscall.SIGCHLD)
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGINT, syscall.SIGTERM)
	<-stop
}
`

func withShared(modules map[string]string) map[string]string {
	maps.Copy(modules, sharedModules)
	return modules
}

func prefixed(prefix string, names []string) []string {
	all := make([]string, len(names))
	for i, name := range names {
		all[i] = prefix + name
	}
	return all
}

func corednsSource() string {
	imports := prefixed(`import _ "`+corednsModule+"/plugin/", corednsPlugins)
	return "package main\n\n" + strings.Join(imports, "\"\n") + "\"\nimport \"" + corednsModule + "/coremain\"\n\nfunc main() { coremain.Run() }\n"
}

// toolsBuild is every program that compiles against the product's libraries.
func toolsBuild() goBuild {
	return goBuild{
		Require: withShared(map[string]string{
			cniModule:     "v" + cniVersion,
			crictlModule:  "v" + crictlVersion,
			corednsModule: "v" + corednsVersion,
			flannelModule: "v" + flannelVersion,
			multusModule:  "v" + multusVersion,
		}),
		Sources: map[string]string{"pause/main.go": pauseSource, "coredns/main.go": corednsSource()},
		// The udp backend needs cgo, and the lab's kernel or network could run none of the others.
		Copies: []moduleFile{{Module: flannelModule, Path: "main.go", To: "flanneld/main.go", Drop: `backend/(udp|tencentvpc|ipsec|wireguard)"`}},
		// client-go has dropped this field, which CoreDNS set to its default.
		Patches: []moduleFile{{Module: corednsModule, Path: "plugin/kubernetes/object/informer.go", Drop: `RetryOnError: +false`}},
		Flags:   []string{"-tags=no_btrfs,no_devmapper,no_zfs,no_tracing,urfave_cli_no_docs"},
		Stamps: map[string]string{
			containerdModule + "/version.Version":              "v" + containerdVersion,
			cniModule + "/pkg/utils/buildversion.BuildVersion": "v" + cniVersion,
			crictlModule + "/pkg/version.Version":              "v" + crictlVersion,
			flannelModule + "/pkg/version.Version":             "v" + flannelVersion,
			multusModule + "/pkg/multus.version":               "v" + multusVersion,
		},
		Packages: slices.Concat(
			prefixed(containerdModule+"/cmd/", containerdPrograms),
			prefixed(multusModule+"/cmd/", multusPrograms),
			prefixed(cniModule+"/plugins/", cniPlugins),
			[]string{crictlModule + "/cmd/crictl", "./flanneld", "./coredns", "./pause"},
		),
	}
}

// criDockerdBuild stands alone: cri-dockerd imports the internals of Kubernetes 1.29.
func criDockerdBuild() goBuild {
	return goBuild{
		Require:      map[string]string{criDockerdModule: "v" + criDockerdVersion},
		ReplacesFrom: criDockerdModule,
		Flags:        unoptimised,
		Stamps:       map[string]string{criDockerdModule + "/cmd/version.Version": criDockerdVersion},
		Packages:     []string{criDockerdModule},
	}
}

// etcdBuild stands alone too, on etcd's own gRPC.
func etcdBuild(version string) goBuild {
	b := goBuild{Require: map[string]string{}, Flags: unoptimised}
	for _, name := range []string{"server", "etcdctl", "etcdutl"} {
		module := "go.etcd.io/etcd/" + name + "/v3"
		b.Require[module], b.Packages = "v"+version, append(b.Packages, module)
	}
	return b
}

// flannelPluginBuild takes flannel's CNI plugin from the last release of the CNI plugins that had it. That one knows no IPv6.
func flannelPluginBuild() goBuild {
	return goBuild{
		Require:  map[string]string{cniModule: "v0.9.1"},
		Packages: []string{cniModule + "/plugins/meta/flannel"},
	}
}

var whereaboutsScripts = []string{"install-cni.sh", "lib.sh", "token-watcher.sh"}

func whereaboutsBuild() goBuild {
	b := goBuild{
		Require:  withShared(map[string]string{whereaboutsModule: "v" + whereaboutsVersion}),
		Stamps:   map[string]string{whereaboutsModule + "/pkg/version.Version": "v" + whereaboutsVersion},
		Packages: prefixed(whereaboutsModule+"/cmd", []string{"", "/controlloop", "/nodeslicecontroller"}),
	}
	for _, script := range whereaboutsScripts {
		b.Copies = append(b.Copies, moduleFile{Module: whereaboutsModule, Path: "script/" + script, To: script})
	}
	return b
}
