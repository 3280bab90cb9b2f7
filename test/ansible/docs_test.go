//go:build ansible

package ansible

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAnsibleDocShowsEveryModule(t *testing.T) {
	var modules map[string]any
	must(t, json.Unmarshal([]byte(read(t, filepath.Join(checkout, "plugins/plugin_utils/modules.json"))), &modules))
	var names []string
	for name := range modules {
		names = append(names, "pinion.cluster."+name)
	}
	shown := command(t, checkout, nil, "ansible-doc", names...).succeeded().omits("[WARNING]")
	shown.text = strings.ToLower(shown.text)
	for _, name := range names {
		shown.says(name+" (", "supports check mode and diff.")
	}
}

func TestAnsibleDocShowsEveryRole(t *testing.T) {
	roles, err := os.ReadDir(filepath.Join(checkout, "roles"))
	must(t, err)
	args := []string{"-t", "role"}
	for _, role := range roles {
		args = append(args, "pinion.cluster."+role.Name())
	}
	shown := command(t, checkout, nil, "ansible-doc", args...).succeeded().omits("ERROR").says("cpu_isolation_exclusive_cores")
	shown.text = strings.ReplaceAll(strings.ToLower(shown.text), "*", "")
	for _, name := range args[2:] {
		shown.says(name + " (")
	}
}
