package kubeadm

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"pinion/pkg/base/parallel"
	"pinion/pkg/host"
)

// askPhase runs a phase of kubeadm init that changes nothing outside the scratch directory.
func askPhase(h *host.Host, config []byte, scratch string, args ...string) (string, error) {
	return h.QueryCommand(host.Command{Argv: slices.Concat([]string{"kubeadm", "init", "phase"}, args, []string{"--config", "/dev/stdin"}),
		Stdin: config, Env: []string{"KUBEADM_INIT_DRYRUN_DIR=" + scratch}, Timeout: time.Minute})
}

func withScratch(h *host.Host, work func(dir string) error) error {
	dir, err := os.MkdirTemp(h.Path("/run"), "pinion-kubeadm")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	return work(dir)
}

// renderPods returns, by component, the manifests that kubeadm would write for the settings. It needs no API server.
func renderPods(h *host.Host, n Node) (map[string]string, error) {
	manifests := map[string]string{}
	return manifests, withScratch(h, func(dir string) error {
		n.scratchPatches = dir + "/patches"
		if err := os.Mkdir(n.scratchPatches, 0o700); err != nil {
			return err
		}
		for name, text := range patchFiles(n.Settings) {
			if err := os.WriteFile(n.scratchPatches+"/"+name, text, 0o600); err != nil {
				return err
			}
		}
		config := n.initConfig()
		phases := [][2]string{{"control-plane", "all"}, {"etcd", "local"}}
		if n.Cluster.EtcdServers != nil {
			phases = phases[:1]
		}
		if err := parallel.Each(h.Ctx, parallel.All, phases, func(_ context.Context, phase [2]string) error {
			_, err := askPhase(h, config, dir, phase[0], phase[1], "--dry-run")
			return err
		}); err != nil {
			return err
		}
		for _, name := range n.components() {
			// kubeadm takes the directory as it is or makes one inside it, depending on its version.
			inside, _ := filepath.Glob(dir + "/*/" + name + ".yaml") // The pattern is well formed.
			text, err := os.ReadFile(append(inside, dir+"/"+name+".yaml")[0])
			if err != nil {
				return err
			}
			manifests[name] = string(text)
		}
		return nil
	})
}

// renderCertificate signs a new certificate for the API server, and returns it and its key by their paths.
func renderCertificate(h *host.Host, n Node) (map[string][]byte, error) {
	files := map[string][]byte{}
	return files, withScratch(h, func(dir string) (err error) {
		cluster := n.clusterConfig()
		cluster.CertificatesDir = dir
		for _, name := range []string{"/ca.crt", "/ca.key"} {
			if err := os.Symlink(h.Path(PKIDir+name), dir+name); err != nil {
				return err
			}
		}
		if _, err := askPhase(h, documents(n.nodeConfig(), cluster), dir, "certs", "apiserver"); err != nil {
			return err
		}
		for _, name := range []string{"/apiserver.crt", "/apiserver.key"} {
			if files[PKIDir+name], err = os.ReadFile(dir + name); err != nil {
				return err
			}
		}
		return nil
	})
}
