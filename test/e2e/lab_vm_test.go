//go:build vm

package e2e

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kballard/go-shellquote"

	"pinion/internal/lab"
	"pinion/pkg/config/catalog"
	"pinion/test/labtest"
)

// labKubeletScript runs containerd and a kubelet with no API server, which
// make all the use of cgroups that a joined node does, and a privileged pod with limits.
const labKubeletScript = `set -eu
apt-get update --quiet=2 && apt-get install --quiet=2 --no-install-recommends curl
curl -fsS %[1]s | tar xz -C /usr/local
curl -fsS -o /usr/local/bin/runc %[2]s -o /usr/local/bin/kubelet %[3]s
chmod +x /usr/local/bin/runc /usr/local/bin/kubelet
mkdir -p /etc/containerd/certs.d/%[4]s /etc/pods
echo "server = 'http://%[4]s'" >/etc/containerd/certs.d/%[4]s/hosts.toml
cat >/etc/containerd/config.toml <<EOF
version = 3
[plugins.'io.containerd.cri.v1.images']
pinned_images.sandbox = '%[5]s'
registry.config_path = '/etc/containerd/certs.d'
[plugins.'io.containerd.cri.v1.runtime'.containerd.runtimes.runc.options]
SystemdCgroup = true
EOF
cat >/etc/kubelet.yaml <<EOF
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
cgroupDriver: systemd
staticPodPath: /etc/pods
authentication: {webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
EOF
cat >/etc/pods/probe.yaml <<EOF
apiVersion: v1
kind: Pod
metadata: {name: probe}
spec:
  hostNetwork: true
  containers:
  - name: probe
    image: %[6]s
    securityContext: {privileged: true}
    resources: {limits: {cpu: 500m, memory: 64Mi}}
    command: [sh, -c, 'cd /sys/fs/cgroup/\$(cut -d: -f3 /proc/self/cgroup); echo limits \$(cat memory.max cpu.max cpuset.cpus.effective); sleep 3600']
EOF
systemd-run --unit=containerd --property=Delegate=yes --service-type=notify --property=TimeoutStartSec=300 containerd
systemd-run --unit=kubelet --property=Restart=always kubelet --config=/etc/kubelet.yaml`

// The guest stands in for the host here, since the machine that runs the suite may be on cgroup v1.
func TestLabOnCgroupV2Host(t *testing.T) {
	c := labtest.Fresh(t, lab.GuestName)
	if kind := c.SSH(t, lab.GuestName, "stat -fc %T /sys/fs/cgroup"); kind != "cgroup2fs" {
		t.Fatalf("the guest's cgroups are %s", kind)
	}
	files := map[string]string{}
	for _, component := range []string{catalog.Containerd, catalog.Runc, catalog.Kubelet} {
		files[component] = c.File(component).Path()
	}
	pinionLab := labCopyInto(t, c, lab.GuestName, files[catalog.Containerd], files[catalog.Kubelet], files[catalog.Runc])
	onHost := func(script string) string { t.Helper(); return c.SSH(t, lab.GuestName, script) }
	onNode := func(script string) (string, error) {
		return c.TrySSH(lab.GuestName, pinionLab+" ssh w1 "+shellquote.Join(script))
	}
	const hostState = `sysctl vm.overcommit_memory kernel.panic kernel.panic_on_oops kernel.keys net.ipv4.ip_forward; ls /sys/class/net
		find /sys/fs/cgroup /var/lib -maxdepth 1 -name pinion-lab; grep -hs /var/lib/pinion-la[b] /proc/[0-9]*/mountinfo; pgrep -x 'runc|kubelet|pinion-lab'; true`
	before := onHost(hostState)

	onHost(pinionLab + " up --nodes w1")
	if state, err := onNode("systemctl is-system-running --wait"); err != nil {
		failed, _ := onNode("systemctl --failed")
		t.Errorf("the node is %s:\n%s", state, failed)
	}
	disk := onHost("stat -c '%Hr %Lr' /dev/vda")
	if _, err := onNode("mknod /dev/disk b " + disk + " && head -c1 /dev/disk"); err == nil || !strings.Contains(err.Error(), "cannot open '/dev/disk' for reading: Operation not permitted") {
		t.Errorf("opening the host's disk on a node: got %v, want a refusal", err)
	}

	url := func(component string) string { return "http://" + lab.MirrorHost + "/" + files[component] }
	pause := lab.RegistryHost + "/pause:" + catalog.Node{KubeVersion: fmt.Sprint(c.Parts.Vars["kube_version"])}.Tag(catalog.Pause)
	if _, err := onNode(fmt.Sprintf(labKubeletScript, url(catalog.Containerd), url(catalog.Runc), url(catalog.Kubelet), lab.RegistryHost, pause, c.Image)); err != nil {
		t.Fatal(err)
	}
	labtest.Eventually(t, 8*time.Minute, "a pod that sees its limits", func() error {
		out, err := onNode("sleep 10; cat /var/log/pods/*/probe/*.log || journalctl --unit=kubelet --lines=15")
		if err == nil && !strings.Contains(out, "limits 67108864 50000 100000 0-7") {
			return errors.New(out)
		}
		return err
	})

	onHost(pinionLab + " reboot w1")
	onHost(pinionLab + " down")
	if after := onHost(hostState); after != before {
		t.Errorf("the host was\n%s\nand after the lab it is\n%s", before, after)
	}
}

// labCopyInto gives a node pinion-lab and the cache, and returns how to run it there. An
// emulated guest takes files in slowly, so of the mirror's large files it gets only the wanted ones.
func labCopyInto(t *testing.T, c *labtest.Cluster, node string, wanted ...string) string {
	t.Helper()
	l, err := lab.New(io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	status, err := l.Status(context.Background())
	if err != nil {
		t.Fatal(err)
	}
	wrappers, _ := filepath.Glob(filepath.Join(l.CacheDir, "images", "runc-*"))
	// The bundles of PINION_LAB_BUNDLES are outside the cache, and the node's lab serves none.
	bundles := slices.DeleteFunc(slices.Clone(c.Parts.BundleDirs), func(dir string) bool { return !strings.HasPrefix(dir, l.CacheDir+"/") })
	// Each of the cache's steps is a directory two levels down.
	paths := append(wrappers, labtest.Binary(t, "pinion-lab"))
	for _, path := range append([]string{status.Supplies.Base.Root, c.Parts.BinDir, c.Parts.RealRunc}, bundles...) {
		below := strings.Split(strings.TrimPrefix(path, l.CacheDir+"/"), "/")
		paths = append(paths, filepath.Join(l.CacheDir, below[0], below[1]))
	}
	command := "PINION_LAB_CACHE=" + shellquote.Join(l.CacheDir) + " " + shellquote.Join(labtest.Binary(t, "pinion-lab"))
	// Whether it is on PATH decides which parts the lab looks for.
	if micromamba, err := exec.LookPath("micromamba"); err == nil {
		paths = append(paths, micromamba)
		command = "PATH=$PATH:" + shellquote.Join(filepath.Dir(micromamba)) + " " + command
	}
	args := append([]string{"--create"}, labLargeFiles(t, append([]string{status.Supplies.Base.Repository}, bundles...), wanted)...)
	tar := exec.Command("tar", append(args, paths...)...)
	var stderr bytes.Buffer
	tar.Stderr = &stderr
	archive, err := tar.StdoutPipe()
	if err = errors.Join(err, tar.Start()); err != nil {
		t.Fatal(err)
	}
	c.SSHInput(t, node, "tar --extract --numeric-owner --directory=/", archive)
	if err := tar.Wait(); err != nil {
		t.Fatalf("tar: %v\n%s", err, &stderr)
	}
	return command
}

// labLargeFiles returns tar's arguments that leave out large files other than the wanted ones.
func labLargeFiles(t *testing.T, dirs []string, wanted []string) []string {
	t.Helper()
	var args []string
	for _, dir := range dirs {
		err := fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			info, err := entry.Info()
			if err == nil && info.Size() > 8<<20 && !slices.ContainsFunc(wanted, func(w string) bool { return strings.HasSuffix(path, w) }) {
				args = append(args, "--exclude="+filepath.Join(dir, path))
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return args
}
