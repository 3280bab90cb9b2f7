package lab

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Kubeconfig is where cluster.yml leaves the administrator's kubeconfig for an inventory.
func Kubeconfig(inventoryDir string) string {
	return filepath.Join(inventoryDir, "artifacts", "admin.conf")
}

// Image names the busybox image on the lab's registry.
func (s Supplies) Image() string { return RegistryHost + "/" + s.Parts.BusyboxImage }

// Command returns a command that runs on this machine inside the lab's
// network, with the lab's tools and inventory in its environment.
func (l *Lab) Command(ctx context.Context, name string, args ...string) (*exec.Cmd, error) {
	daemon, err := l.daemonProcess()
	if err != nil {
		return nil, err
	}
	status, err := l.Status(ctx)
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, "nsenter", append([]string{"--net=" + daemon.network(), "--", name}, args...)...)
	// No proxy can be reached from the lab's network.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(strings.ToLower(entry), "=")
		return name == "http_proxy" || name == "https_proxy" || name == "all_proxy"
	})
	cmd.Env = append(cmd.Env,
		"PATH="+status.Supplies.Parts.BinDir+string(os.PathListSeparator)+os.Getenv("PATH"),
		"ANSIBLE_INVENTORY="+filepath.Join(l.InventoryDir(), HostsFile),
		"ANSIBLE_SSH_CONTROL_PATH_DIR="+l.path("ssh", "control"),
		"KUBECONFIG="+Kubeconfig(l.InventoryDir()),
		"KUBECACHEDIR="+l.path("kube-cache"),
		"PINION_LAB_IMAGE="+status.Supplies.Image(),
		"PINION_LAB_SSH_CONFIG="+l.SSHConfig(),
	)
	return cmd, nil
}
