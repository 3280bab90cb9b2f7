package member

import (
	"strings"

	"pinion/pkg/base/names"
	"pinion/pkg/config/catalog"
	"pinion/pkg/config/live"
	"pinion/pkg/host"
	"pinion/pkg/host/install"
	"pinion/pkg/kubernetes/etcd/etcdclient"
	"pinion/pkg/kubernetes/kubeadm"
)

// Foreign returns the facts of a member that Kubespray runs as a service, as they would be once it is claimed, or nil.
func Foreign(h *host.Host, name string) *Facts {
	dir := etcdclient.Env(h)["ETCD_DATA_DIR"]
	version := install.Found(h, catalog.EtcdServer)
	if dir == "" || version == "" || !h.Exists(ca.Key) || !strings.Contains(h.Text(names.UnitDir+"/"+Unit), "ExecStart="+names.BinDir+"/etcd\n") {
		return nil
	}
	f := gather(h, claim{Host: name, DataDir: dir, Established: true})
	f.Version = version
	return f
}

func asFlags(env map[string]string) map[string]any {
	flags := map[string]any{}
	for name, value := range env {
		if flag, isEtcds := strings.CutPrefix(name, "ETCD_"); isEtcds {
			flags[strings.ToLower(strings.ReplaceAll(flag, "_", "-"))] = value
		}
	}
	return flags
}

// Compare lists what Settle would change or lose of such a member.
func (m Member) Compare() live.Differences {
	return live.Comparison{Part: "etcd", Live: asFlags(etcdclient.Env(m.Host)), Wanted: asFlags(m.environment(nil, false)), Settings: m.Settings,
		Defaults: kubeadm.UsualEtcdFlags, Ignored: "initial-cluster*", Own: "name enable-v2", Fixed: "data-dir *advertise* *trusted-ca-file",
		Place: "etcd", Variables: map[string]string{"listen-metrics-urls": "etcd_listen_metrics_urls", "data-dir": "etcd_data_dir"}}.Differences()
}

// Claim makes such a member Pinion's, and leaves it running as it is.
func (m Member) Claim() error {
	h, own := m.Host.As(owner), certificate(m.Settings.Name)
	if DataDir(h) != "" {
		return nil
	}
	if err := install.Claim(h, m.Download()); err != nil {
		return err
	}
	if err := h.ClaimService(Unit, etcdclient.EnvFile, names.UnitDir+"/"+Unit); err != nil {
		return err
	}
	if err := h.Claim(ca.Certificate, ca.Key, own.Certificate, own.Key); err != nil {
		return err
	}
	return h.SaveState(owner, claim{Host: m.Settings.Name, DataDir: m.Settings.EtcdDataDir, Established: true})
}
