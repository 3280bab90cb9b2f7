package node

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pinion/pkg/cpu/topology/topologytest"
)

func TestKernelArgsUnderAnotherRoot(t *testing.T) {
	const entry = "/boot/loader/entries/linux.conf"
	const large, small = "hugepagesz=1G hugepages=2", "hugepagesz=2M hugepages=2"
	root := t.TempDir()
	topologytest.WriteFiles(t, root, map[string]string{entry: "linux /vmlinuz\noptions ro isolcpus=1"})
	for _, step := range []struct {
		args             string
		changed          bool
		failure, options string
	}{
		{`"args": []`, false, "args is empty", "ro isolcpus=1"},
		{`"args": ["isolcpus=2"]`, false, "set replace_existing: true", "ro isolcpus=1"},
		{`"args": ["a=1"], "_ansible_check_mode": true`, true, "", "ro isolcpus=1"},
		{`"args": ["a=1", "b=2", "c"]`, true, "", "ro isolcpus=1 a=1 b=2 c"},
		{`"args": ["a=1", "b=2", "c"]`, false, "", "ro isolcpus=1 a=1 b=2 c"},
		{`"args": ["a", "b=2", "ro"], "state": "absent"`, true, "", "ro isolcpus=1 c"},
		{`"args": ["c", "hugepagesz=1G", "hugepages=2", "hugepagesz=2M", "hugepages=2"]`, true, "", "ro isolcpus=1 c " + large + " " + small},
		{`"args": ["hugepagesz=1G", "hugepages=3"], "state": "absent"`, false, "", "ro isolcpus=1 c " + large + " " + small},
		{`"args": ["hugepagesz=1G"], "state": "absent"`, true, "", "ro isolcpus=1 c " + small},
		{`"args": ["hugepages"], "state": "absent"`, true, "", "ro isolcpus=1 c"},
		{`"args": ["c", "hugepagesz=1G", "hugepages=2", "hugepagesz=2M", "hugepages=2"]`, true, "", "ro isolcpus=1 c " + large + " " + small},
		{`"args": ["hugepagesz=2M", "hugepages=2"], "state": "absent"`, true, "", "ro isolcpus=1 c " + large},
		{`"args": ["hugepages=2"], "state": "absent"`, true, "", "ro isolcpus=1 c"},
		{`"state": "absent"`, true, "", "ro isolcpus=1"},
		{`"state": "absent"`, false, "", "ro isolcpus=1"},
	} {
		var out strings.Builder
		Modules.Main([]string{"kernel_args", "-"}, strings.NewReader(`{"root": "`+root+`", `+step.args+`}`), &out)
		var got struct {
			Changed, Failed bool
			Msg             string
		}
		if err := json.Unmarshal([]byte(out.String()), &got); err != nil || got.Changed != step.changed || got.Failed != (step.failure != "") || !strings.Contains(got.Msg, step.failure) {
			t.Fatalf("%s: got %s, %v", step.args, &out, err)
		}
		if text, err := os.ReadFile(filepath.Join(root, entry)); err != nil || !strings.HasSuffix(string(text), "options "+step.options+"\n") {
			t.Fatalf("%s: the entry is %q, %v", step.args, text, err)
		}
	}
}
