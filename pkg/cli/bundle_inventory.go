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

	"github.com/spf13/cobra"

	"pinion/pkg/config/settings"
)

// checkBundleInventory has Ansible read the inventory, so that a bundle sees what cluster.yml will:
// group_vars, Jinja and vaults included.
func checkBundleInventory(cmd *cobra.Command, inventory string, ansibleArgs []string) ([]settings.Host, error) {
	if _, err := exec.LookPath("ansible-playbook"); err != nil {
		return nil, fmt.Errorf("reading an inventory needs Ansible; install it, or pass --settings a file that check-inventory.yml wrote elsewhere: %w", err)
	}
	playbook, err := bundleCheckPlaybook(cmd.Context())
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "pinion-bundle-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	file := filepath.Join(dir, "settings.json")
	variable, err := json.Marshal(map[string]string{"settings_file": file})
	if err != nil {
		return nil, err
	}
	args := slices.Concat([]string{playbook}, ansibleArgs, []string{"--extra-vars", string(variable)})
	if inventory != "" {
		args = append(args, "--inventory", inventory)
	}
	ansible := exec.CommandContext(cmd.Context(), "ansible-playbook", args...)
	// Standard input stays connected for --ask-vault-pass.
	ansible.Stdin, ansible.Stdout, ansible.Stderr = cmd.InOrStdin(), cmd.ErrOrStderr(), cmd.ErrOrStderr()
	if err := ansible.Run(); err != nil {
		return nil, fmt.Errorf("%s did not pass, for the reason above: %w", playbook, err)
	}
	if _, err := os.Stat(file); err != nil {
		return nil, errors.New("the inventory names no hosts of a cluster; check --inventory")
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

func readBundleSettings(path string) ([]settings.Host, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var file struct {
		Hosts map[string]json.RawMessage `json:"hosts"`
	}
	if err := json.Unmarshal(data, &file); err != nil {
		return nil, fmt.Errorf("read %s: %w", path, err)
	}
	if len(file.Hosts) == 0 {
		return nil, fmt.Errorf("%s lists no hosts; write it with check-inventory.yml -e settings_file=PATH", path)
	}
	var hosts []settings.Host
	for _, name := range slices.Sorted(maps.Keys(file.Hosts)) {
		h := settings.Defaults()
		if err := json.Unmarshal(file.Hosts[name], &h); err != nil {
			return nil, fmt.Errorf("read host %s in %s: %w", name, path, err)
		}
		h.Name = name
		hosts = append(hosts, h)
	}
	return hosts, nil
}

func bundleInventoryDir(inventory string) string {
	inventory = cmp.Or(inventory, os.Getenv("ANSIBLE_INVENTORY"))
	if info, err := os.Stat(inventory); err == nil && info.IsDir() {
		return inventory
	}
	return filepath.Dir(inventory)
}
