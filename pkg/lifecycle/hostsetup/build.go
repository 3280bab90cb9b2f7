package hostsetup

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"pinion/pkg/base/problem"
	"pinion/pkg/config/catalog"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/host/clock"
	"pinion/pkg/host/distro"
	"pinion/pkg/host/install"
	"pinion/pkg/host/selinux"
	"pinion/pkg/host/tuned"
	"pinion/pkg/kubernetes/apiproxy"
	"pinion/pkg/kubernetes/care"
	"pinion/pkg/kubernetes/engine"
	"pinion/pkg/kubernetes/engine/setup"
	"pinion/pkg/kubernetes/kubeadm"
	"pinion/pkg/kubernetes/kubelet"
	"pinion/pkg/network/defaultnet"
	"pinion/pkg/network/kernelmods"
	"pinion/pkg/network/resolver"
)

// changeEngine moves a node that runs another engine than its settings name, and ends a move that was cut short.
func (n *Setup) changeEngine() (err error) {
	if n.engine = n.Orders.Engine; n.status.Joined {
		// The facts date from before an earlier pass.
		n.status.Engine = engine.Detect(n.Host)
	}
	if current := n.status.Engine.Configured; n.status.Joined && current != "" && current != n.engine {
		err = n.migrate(current, n.engine)
		n.engine = n.status.Engine.Configured
	} else if n.Drained {
		err = n.endMigration(n.engine)
	}
	return err
}

// installPrograms brings the engine and Kubernetes' programs, and starts the engine.
func (n *Setup) installPrograms() error {
	files, err := n.filesToInstall(n.engine)
	if err != nil {
		return err
	}
	if err := n.installEngine(n.engine, files, !n.status.Joined); err != nil {
		return err
	}
	return setup.PointCrictl(n.Host, n.status.Engine.Endpoint)
}

func (n *Setup) recordTunings() error {
	if withheld := n.Orders.Withheld; len(withheld) > 0 {
		n.status.Held = append(n.status.Held, problem.Some(withheld)+" (run upgrade-cluster.yml)")
		if !tuned.Begun(n.Host) {
			return nil
		}
	}
	return tuned.Record(n.Host, n.Settings.Tunings())
}

func (n *Setup) setSysctls() error { return distro.SetSysctls(n.Host, n.Settings) }

func (n *Setup) loadModules() error { return kernelmods.Load(n.Host, n.Settings.Cluster) }

func (n *Setup) keepManagerOff() error { return defaultnet.KeepManagerOff(n.Host, n.Settings.Cluster) }

// label comes before any program starts that Pinion has written.
func (n *Setup) label() error {
	if err := selinux.Label(n.Host); err != nil {
		return err
	}
	return selinux.SetMode(n.Host, n.Settings.SELinuxState)
}

func (n *Setup) installAPIProxy() error { return apiproxy.Apply(n.Host, n.Orders.Proxy) }

func (n *Setup) keepTime() error { return clock.Apply(n.Host, n.Settings.Clock) }

func (n *Setup) installTimers() error {
	hasMember := n.Orders.Member != nil || n.Settings.ControlPlane && n.Orders.Cluster.EtcdServers == nil
	return care.Apply(n.Host, n.Settings, hasMember, n.Binary)
}

func (n *Setup) keepSwapOff() error { return distro.KeepSwapOff(n.Host, n.Settings.KubeletFailSwapOn) }

func (n *Setup) installKubelet() error {
	n.status.KubeletVersion = n.Settings.KubeVersion
	return n.configureKubelet(n.status.Engine)
}

// filesToInstall fetches what the host lacks, and returns the files that may go in now. Another version of what a
// joined node runs goes in only under upgrade-cluster.yml's drain; until then n.Settings keeps the running version.
func (n *Setup) filesToInstall(name string) ([]catalog.Download, error) {
	h := n.Host
	all, unknownSums := install.Wanted(h, n.Settings, name, n.Facts.Arch)
	if err := unknownSums.Err(); err != nil {
		return nil, err
	}
	var repairs, upgrades []catalog.Download
	var steps []string
	for _, file := range all {
		switch have := install.Version(h, file.Component); {
		case n.status.Joined && have != "" && have != file.Version && !catalog.Named(file.Component).Idle:
			upgrades = append(upgrades, file)
			if file.Component != catalog.Kubeadm && file.Component != catalog.Kubectl {
				steps = append(steps, fmt.Sprintf("%s %s to %s", file.Component, have, file.Version))
			}
		case !install.Current(h, file):
			repairs = append(repairs, file)
		}
	}
	if len(upgrades) == 0 {
		return repairs, install.Fetch(h, n.Settings, repairs)
	}
	running := cmp.Or(install.Version(h, catalog.Kubelet), n.Settings.KubeVersion)
	summary := cmp.Or(strings.Join(steps, ", "), "kubeadm and kubectl")
	if !n.Orders.Does().Upgrades {
		n.status.Held, n.Settings.KubeVersion = append(n.status.Held, summary+" (run upgrade-cluster.yml)"), running
		return repairs, install.Fetch(h, n.Settings, repairs)
	}
	if err := install.Fetch(h, n.Settings, slices.Concat(repairs, upgrades)); err != nil {
		return nil, err
	}
	if n.status.Engine.Name != "" { // A stopped engine is started below, and the drained pass pulls.
		if err := n.pull(); err != nil {
			return nil, err
		}
	}
	if !n.Drained {
		n.status.Pending, n.Settings.KubeVersion = append(n.status.Pending, summary), running
		return repairs, nil
	}
	files := slices.Concat(repairs, upgrades)
	if running == n.Settings.KubeVersion {
		return files, nil
	}
	// kubelet goes in after kubeadm has done its part: its version is what tells a rerun that the job is finished.
	if i := slices.IndexFunc(files, func(f catalog.Download) bool { return f.Component == catalog.Kubeadm }); i >= 0 {
		if err := install.Unpack(h, files[i]); err != nil {
			return nil, err
		}
		files = slices.Delete(files, i, i+1)
	}
	return files, kubeadm.Upgrade(h, n.kubeadm())
}

// installEngine puts files and packages in place, and leaves the engine running and described in the status.
// With pull, the engine also gets the cluster's images.
func (n *Setup) installEngine(name string, files []catalog.Download, pull bool) error {
	h, s := n.Host, n.Settings
	if err := recordOrigin(h, s.EtcdDataDir, name); err != nil {
		return err
	}
	if s.DeployContainerEngine {
		if err := setup.Configure(h, s, name); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(files, func(f catalog.Download) bool { return f.Component == catalog.Kubelet }) {
		if err := kubelet.OweRestart(h); err != nil {
			return err
		}
	}
	// Forwarding is on before an engine first starts, since one that turns it on itself also changes the FORWARD policy.
	kernelReady := distro.PrepareKernel(h, s) == nil
	// An engine looks for AppArmor's parser, and takes its SELinux domain, only as it starts.
	guarded := selinux.Enabled(h) || distro.AppArmor(h)
	packages := sync.OnceValue(func() error {
		if err := distro.InstallPackages(h, s, name, n.Facts.OS); err != nil || kernelReady {
			return err
		}
		return distro.PrepareKernel(h, s) // modprobe may have come with the packages.
	})
	var group errgroup.Group
	group.Go(packages)
	group.Go(func() error {
		err := install.UnpackAll(h, files)
		// An engine that needs no package starts and pulls while they install.
		if err == nil && (engine.Named(name).Traits().NeedsPackages || !kernelReady || guarded) {
			err = packages()
		}
		if err == nil && guarded {
			err = n.label()
		}
		if err != nil {
			return err
		}
		return n.startEngine(name, pull)
	})
	return group.Wait()
}

func (n *Setup) startEngine(name string, pull bool) error {
	h, endpoint := n.Host, n.endpoint(name)
	if n.Settings.DeployContainerEngine {
		pending, err := setup.Start(h, n.Settings, name, n.mayDisrupt())
		if err != nil {
			return err
		}
		n.status.Pending, endpoint = append(n.status.Pending, pending...), engine.Named(name).Traits().Endpoint
	}
	info := engine.At(h, endpoint, "kubelet is set to "+endpoint)
	if info.Name == "" && h.Log.Check {
		info = engine.Planned(name)
	} else if info.Name == "" {
		return errors.New(info.Evidence)
	}
	if n.status.Engine = info; !pull {
		return nil
	}
	return n.pull()
}

func (n *Setup) endpoint(name string) string {
	return cmp.Or(n.Settings.CRISocket, engine.Named(name).Traits().Endpoint)
}

func (n *Setup) pull() error {
	site := n.Settings.Catalog()
	images := slices.DeleteFunc(site.ImagesToPull(), func(image string) bool {
		return n.Orders.Cluster.EtcdServers != nil && image == site.Image(catalog.Etcd)
	})
	return setup.Pull(n.Host, n.Settings, n.status.Engine.Endpoint, images)
}

func (n *Setup) describeKubelet(h *host.Host, e engine.Info) (settings.Host, kubelet.Node, error) {
	resolvConf, err := resolver.ForPods(h, n.Settings)
	s := n.Settings
	s.KubeResolvConf = "" // That file is resolvConf, or has gone into it.
	return s, kubelet.Node{IPs: n.Facts.IPs(s), Engine: e.Name, Endpoint: e.Endpoint, EngineUnits: engine.Units(), ResolvConf: resolvConf,
		NoWebSockets: engine.Named(e.Name).Traits().NoWebSockets, Peers: n.Orders.KubeletPeers}, err
}

func (n *Setup) configureKubelet(e engine.Info) error {
	s, node, err := n.describeKubelet(n.Host, e)
	if err != nil {
		return err
	}
	pending, err := kubelet.Configure(n.Host, s, node, n.mayDisrupt())
	n.status.Pending = append(n.status.Pending, pending...)
	return err
}
