package kubeadm

import (
	"maps"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"pinion/pkg/base/ordered"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/staticpod"
)

var volumeVariables = map[string]string{staticpod.APIServer: "apiserver_extra_volumes",
	staticpod.ControllerManager: "controller_manager_extra_volumes", staticpod.Scheduler: "scheduler_extra_volumes"}

// newManifest returns what must take the place of a component's manifest, or "". tunings are those that were ever set.
func (n Node) newManifest(h *host.Host, name, rendered string, tunings []string) string {
	present := h.Text(staticpod.Path(name)) + "\n"
	live, wanted := staticpod.Parse(present), staticpod.Parse(rendered)
	if name == staticpod.Etcd && live.Patches != wanted.Patches {
		return n.renewEtcd(present, rendered, tunings)
	} else if name == staticpod.Etcd {
		if edited := n.editEtcd(present, rendered, tunings); edited != present {
			return edited
		}
		return ""
	}
	// Only what the inventory decides counts. kubeadm's mounts vary with the directories that a host has today.
	if live.Image == wanted.Image && live.Patches == wanted.Patches && maps.Equal(live.Flags(), wanted.Flags()) && !live.HasProxy() &&
		(!slices.Contains(tunings, volumeVariables[name]) || live.MountsAs(wanted)) {
		return ""
	}
	return rendered
}

const metricsFlag = "listen-metrics-urls"

// EtcdFlags are those that all members have.
func EtcdFlags(s settings.Host) map[string]string {
	flags := s.TunedFlags(staticpod.Etcd)
	if s.EtcdQuotaBackendBytes > 0 {
		flags[quotaFlag] = strconv.Itoa(s.EtcdQuotaBackendBytes)
	}
	return flags
}

// OwnEtcdFlags reports whether the host's etcd has flags that kubeadm cannot give it, since its one configuration serves
// all members. A new control plane gets them from Reconfigure.
func OwnEtcdFlags(s settings.Host) bool {
	return s.EtcdMetricsPort != nil || s.EtcdListenMetricsURLs != ""
}

// metricsURLs keeps the URL that kubelet probes.
func (n Node) metricsURLs(probed string) string {
	s, urls := n.Settings, []string{probed}
	if s.EtcdListenMetricsURLs != "" {
		urls = append(urls, strings.Split(s.EtcdListenMetricsURLs, ",")...)
	} else if s.EtcdMetricsPort != nil {
		for _, address := range []string{"127.0.0.1", n.IP} {
			urls = append(urls, "http://"+net.JoinHostPort(address, strconv.Itoa(*s.EtcdMetricsPort)))
		}
	}
	// A second listener for the same address would fail.
	for _, all := range []string{"0.0.0.0", "[::]", "localhost"} {
		if slices.Contains(urls, strings.NewReplacer("127.0.0.1", all, "[::1]", all).Replace(probed)) {
			urls = slices.DeleteFunc(urls, func(url string) bool { return url == probed })
		}
	}
	return strings.Join(ordered.Firsts(urls), ",")
}

var etcdProgram = regexp.MustCompile(`(?m)^( *- )etcd\n`)

// editEtcd gives etcd's manifest the image and the flags that the inventory decides. It is not replaced, since it names
// the members that this one joined.
func (n Node) editEtcd(manifest, rendered string, tunings []string) string {
	live, wanted := staticpod.Parse(manifest), staticpod.Parse(rendered)
	manifest = strings.ReplaceAll(manifest, live.Image, wanted.Image)
	values, followed := wanted.Flags(), slices.Concat(settings.TunedKeys(staticpod.Etcd, tunings)...)
	if values[quotaFlag] != "" {
		followed = append(followed, quotaFlag)
	}
	if slices.Contains(tunings, "etcd_metrics_port") || slices.Contains(tunings, "etcd_listen_metrics_urls") {
		values[metricsFlag], followed = n.metricsURLs(values[metricsFlag]), append(followed, metricsFlag)
	}
	for _, flag := range followed {
		if values[flag] != live.Flags()[flag] {
			manifest = withEtcdFlag(manifest, flag, values[flag])
		}
	}
	return manifest
}

// renewEtcd takes kubeadm's manifest, as a change of patches must, with what only the present one knows.
func (n Node) renewEtcd(present, rendered string, tunings []string) string {
	manifest, flags := rendered, staticpod.Parse(present).Flags()
	for _, flag := range []string{"initial-cluster", "initial-cluster-state", quotaFlag} {
		manifest = withEtcdFlag(manifest, flag, flags[flag])
	}
	return n.editEtcd(manifest, rendered, tunings)
}

func withEtcdFlag(manifest, flag, value string) string {
	if manifest = regexp.MustCompile(`(?m)^ *- --`+flag+`=.*\n`).ReplaceAllString(manifest, ""); value == "" {
		return manifest
	}
	return etcdProgram.ReplaceAllString(manifest, "${0}${1}--"+flag+"="+value+"\n")
}
