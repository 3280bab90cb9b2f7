package kubeadm

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"pinion/pkg/base/problem"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/apiserver"
	"pinion/pkg/kubernetes/staticpod"
)

// readsFile matches the flags whose value is a file that must be there. One that ends in -path names an output.
var readsFile = regexp.MustCompile(`(file|config|-certificate|-key|-authority)$`)

var trustStores = []string{"/etc/ssl/certs", "/etc/pki/ca-trust", "/etc/pki/tls/certs", "/etc/ca-certificates", "/usr/share/ca-certificates", "/usr/local/share/ca-certificates"}

// kubeadmsMounts are those that each component has anyway.
var kubeadmsMounts = map[string][]string{
	staticpod.APIServer:         append([]string{PKIDir}, trustStores...),
	staticpod.ControllerManager: append([]string{PKIDir, "/etc/kubernetes/controller-manager.conf"}, trustStores...),
	staticpod.Scheduler:         {"/etc/kubernetes/scheduler.conf"},
}

// madeByKubeadm matches the files that a new control plane has yet to get.
var madeByKubeadm = regexp.MustCompile(`^/etc/kubernetes/(\w[\w-]*\.conf|pki/(etcd/)?(ca|sa|apiserver[\w-]*|front-proxy-\w+|server|peer|healthcheck-client)\.(crt|key|pub))$`)

// CheckFiles refuses a flag that names a file which its component could not see, and a volume whose source is missing.
func CheckFiles(h *host.Host, s settings.Host) (problems problem.List) {
	if !s.ControlPlane {
		return nil
	}
	c := Node{Settings: s}.clusterConfig()
	// A control plane that joins is sent the EncryptionConfiguration.
	toCome := func(file string) bool {
		return madeByKubeadm.MatchString(file) || file == apiserver.DefaultAuditPolicy && usesDefaultAuditPolicy(s) ||
			file == WantedEncryptionPath(s) && (KeepsKeys(s) || !Joined(h))
	}
	for _, each := range []struct {
		name    string
		flags   map[string]string
		volumes []volume
	}{
		{staticpod.APIServer, s.APIServerExtraArgs, c.APIServer.ExtraVolumes},
		{staticpod.ControllerManager, s.ControllerExtraArgs, c.ControllerManager.ExtraVolumes},
		{staticpod.Scheduler, s.SchedulerExtraArgs, c.Scheduler.ExtraVolumes},
	} {
		mounts := map[string]string{}
		for _, dir := range kubeadmsMounts[each.name] {
			mounts[dir] = dir
		}
		for _, v := range each.volumes {
			mounts[v.MountPath] = v.HostPath
			if (v.PathType == "File" || v.PathType == "Directory") && v.Name != "pinion" && v.Name != "oidc-ca" && !h.Exists(v.HostPath) &&
				!toCome(v.HostPath) && !strings.HasPrefix(WantedEncryptionPath(s), v.HostPath+"/") && !strings.HasPrefix(PKIDir+"/etcd/", v.HostPath+"/") {
				problems.Add(volumeVariables[each.name], "put it on every control plane, or correct the hostPath", "the host has no %s", v.HostPath)
			}
		}
		for _, flag := range slices.Sorted(maps.Keys(each.flags)) {
			file := each.flags[flag]
			if !readsFile.MatchString(flag) || !path.IsAbs(file) || patchMounts(s, each.name) {
				continue
			}
			if source := sourceOf(path.Clean(file), mounts); source == "" {
				problems.Add(flagVariables[each.name], "mount its directory with "+volumeVariables[each.name], "%s names %s, which %s cannot see", flag, file, each.name)
			} else if !h.Exists(source) && !toCome(source) {
				problems.Add(flagVariables[each.name], "put it on every control plane", "%s names a file that the host lacks: %s", flag, source)
			}
		}
	}
	if file := s.OIDCCAFile; s.OIDC && file != "" && !h.Exists(file) && !toCome(file) {
		problems.Add("kube_oidc_ca_file", "put it on every control plane, or give its text in kube_oidc_ca_cert", "the host has no %s", file)
	}
	return problems
}

// sourceOf returns where a container's file is on the host, or "".
func sourceOf(file string, mounts map[string]string) string {
	for dir := file; dir != "/"; dir = path.Dir(dir) {
		if source, mounted := mounts[dir]; mounted {
			return source + strings.TrimPrefix(file, dir)
		}
	}
	return ""
}

// patchMounts reports whether a patch gives the component mounts, which only kubeadm can work out.
func patchMounts(s settings.Host, component string) bool {
	for name, text := range patchFiles(s) {
		if strings.HasPrefix(name, component) && strings.Contains(string(text), "volumeMounts") {
			return true
		}
	}
	return false
}
