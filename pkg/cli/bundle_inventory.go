package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"pinion/pkg/addon"
	"pinion/pkg/config/kubespray"
	"pinion/pkg/config/settings"
	"pinion/pkg/lifecycle/addons"
)

// checkBundleInventory has Ansible read the inventory, so that a bundle sees what cluster.yml will:
// group_vars, Jinja and vaults included.
func checkBundleInventory(cmd *cobra.Command, inventory string, ansibleArgs []string) (none bundleSettings, err error) {
	if _, err := exec.LookPath("ansible-playbook"); err != nil {
		return none, fmt.Errorf("reading an inventory needs Ansible; install it, or pass --settings a file that check-inventory.yml wrote elsewhere: %w", err)
	}
	playbook, err := bundleCheckPlaybook(cmd.Context())
	if err != nil {
		return none, err
	}
	dir, err := os.MkdirTemp("", "pinion-bundle-")
	if err != nil {
		return none, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	file := filepath.Join(dir, "settings.json")
	variable, err := json.Marshal(map[string]any{"settings_file": file, "settings_file_addons": true})
	if err != nil {
		return none, err
	}
	args := slices.Concat([]string{playbook}, ansibleArgs, []string{"--extra-vars", string(variable)})
	if inventory != "" {
		args = append(args, "--inventory", inventory)
	}
	ansible := exec.CommandContext(cmd.Context(), "ansible-playbook", args...)
	// Standard input stays connected for --ask-vault-pass.
	ansible.Stdin, ansible.Stdout, ansible.Stderr = cmd.InOrStdin(), cmd.ErrOrStderr(), cmd.ErrOrStderr()
	if err := ansible.Run(); err != nil {
		return none, fmt.Errorf("%s did not pass, for the reason above: %w", playbook, err)
	}
	if _, err := os.Stat(file); err != nil {
		return none, errors.New("the inventory names no hosts of a cluster; check --inventory")
	}
	return readBundleSettings(file)
}

// bundleCheckPlaybook prefers the checkout that this program was built in, then the working
// directory, then an installed collection.
func bundleCheckPlaybook(ctx context.Context) (string, error) {
	const playbook = "check-inventory.yml"
	candidates := []string{playbook}
	if program, err := os.Executable(); err == nil {
		candidates = []string{filepath.Join(filepath.Dir(program), "..", playbook), playbook}
	}
	exists := func(path string) bool { _, err := os.Stat(path); return err == nil }
	if i := slices.IndexFunc(candidates, exists); i >= 0 {
		return candidates[i], nil
	}
	// Ansible finds no playbook with a dash in its name by the collection's name, so it needs the path.
	var roots map[string]any
	out, err := exec.CommandContext(ctx, "ansible-galaxy", "collection", "list", "pinion.cluster", "--format", "json").Output()
	if err == nil && json.Unmarshal(out, &roots) == nil {
		for _, root := range slices.Sorted(maps.Keys(roots)) {
			if path := filepath.Join(root, "pinion", "cluster", "playbooks", playbook); exists(path) {
				return path, nil
			}
		}
	}
	return "", fmt.Errorf("found no %s; run this in Pinion's checkout, or install the collection pinion.cluster", playbook)
}

func bundleInventoryDir(inventory string) string {
	inventory = cmp.Or(inventory, os.Getenv("ANSIBLE_INVENTORY"))
	if info, err := os.Stat(inventory); err == nil && info.IsDir() {
		return inventory
	}
	return filepath.Dir(inventory)
}

// bundleSettings is what a bundle needs of an inventory.
type bundleSettings struct {
	hosts  []settings.Host
	addons []addon.Addon
}

func readBundleSettings(path string) (read bundleSettings, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return read, err
	}
	var file struct {
		Hosts       map[string]json.RawMessage `json:"hosts"`
		NotHonoured map[string]kubespray.Fate  `json:"not_honoured"`
		Addons      *settings.Cluster          `json:"addons"`
		LeftOut     []string                   `json:"addons_left_out"`
		Implied     bool                       `json:"network_implied"`
	}
	switch err := json.Unmarshal(data, &file); {
	case err != nil:
		return read, fmt.Errorf("read %s: %w", path, err)
	case len(file.Hosts) == 0:
		return read, fmt.Errorf("%s lists no hosts; write it with check-inventory.yml -e settings_file=PATH", path)
	case file.LeftOut != nil:
		return read, fmt.Errorf("%s leaves out %s, which may name images; write it again with -e settings_file_addons=true", path, strings.Join(file.LeftOut, ", "))
	}
	for _, name := range slices.Sorted(maps.Keys(file.Hosts)) {
		h := settings.Defaults()
		if err := json.Unmarshal(file.Hosts[name], &h); err != nil {
			return read, fmt.Errorf("read host %s in %s: %w", name, path, err)
		}
		h.Name = name
		read.hosts = append(read.hosts, h)
	}
	cluster := *cmp.Or(file.Addons, &read.hosts[0].Cluster)
	files, problems := addons.ReadLocal(cluster)
	site := addon.Site{Cluster: cluster, Endpoint: cluster.Endpoint(), Nodes: len(read.hosts), Files: files}
	read.addons = addons.Wanted(site)
	// A cluster that is already built may keep the default network, and no host is asked.
	if file.Implied {
		site.KubeNetworkPlugin = settings.DefaultNetwork
		read.addons = append(addons.OfNetwork(site), read.addons...)
		for _, h := range read.hosts {
			h.KeepDefaultNetwork()
			read.hosts = append(read.hosts, h)
		}
	}
	// A cluster that Pinion can only adopt keeps its own network and DNS.
	if slices.Contains(slices.Collect(maps.Values(file.NotHonoured)), kubespray.Stops) {
		read.addons = slices.DeleteFunc(read.addons, func(a addon.Addon) bool { return a.Stage != addon.Late })
	}
	return read, problems.Err()
}
