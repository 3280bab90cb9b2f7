// Package modules runs the compiled module binaries through standard input and output, as Ansible does.
package modules

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

var binDir string

func TestMain(m *testing.M) {
	var err error
	if binDir, err = os.MkdirTemp("", "pinion-modules"); err != nil {
		panic(err)
	}
	status := 1
	if out, err := exec.Command("go", "build", "-o", binDir, "pinion/cmd/pinion-node", "pinion/cmd/pinion-cluster").CombinedOutput(); err != nil {
		fmt.Printf("%v\n%s", err, out)
	} else {
		status = m.Run()
	}
	_ = os.RemoveAll(binDir)
	os.Exit(status)
}

type answer struct {
	Changed, Failed *bool
	Msg, Manifests  string
	Facts           struct {
		Pinion struct{ Engine map[string]any }
	} `json:"ansible_facts"`
}

func call(t *testing.T, binary, module, args string) (a answer) {
	t.Helper()
	cmd := exec.Command(filepath.Join(binDir, binary), module, "-")
	cmd.Stdin, cmd.Env = strings.NewReader(args), []string{"KUBECONFIG=" + filepath.Join(binDir, "none")}
	out, _ := cmd.Output() // The answer says whether it failed.
	if err := json.Unmarshal(out, &a); err != nil || a.Changed == nil || a.Failed == nil {
		t.Fatalf("%s %s answered %q (%v)", binary, module, out, err)
	}
	return a
}

func TestNodeFactsReadsHostTrees(t *testing.T) {
	for tree, want := range map[string]string{"docker-beside-containerd": "docker", "kubespray-crio": "crio", "kubeadm-1.34-containerd": "containerd", "bare": ""} {
		a := call(t, "pinion-node", "node_facts", fmt.Sprintf(`{"root": "../../pkg/kubernetes/engine/testdata/hosts/%s"}`, tree))
		if *a.Failed || *a.Changed || a.Facts.Pinion.Engine["name"] != want {
			t.Errorf("%s: got %+v, want %q", tree, a, want)
		}
	}
	if a := call(t, "pinion-node", "node_facts", `{"root": "/no/such/tree"}`); !*a.Failed || !strings.Contains(a.Msg, "root") {
		t.Errorf("a missing root gave %+v", a)
	}
}

func TestMultusRendersWithNoCluster(t *testing.T) {
	for engine, propagates := range map[string]bool{"containerd": false, "docker": false, "crio": true} {
		a := call(t, "pinion-cluster", "multus", `{"state": "rendered", "engines": ["`+engine+`"]}`)
		if *a.Failed || !strings.Contains(a.Manifests, "kube-multus-"+engine) || strings.Contains(a.Manifests, "HostToContainer") != propagates {
			t.Errorf("%s: %s\n%s", engine, a.Msg, a.Manifests)
		}
	}
}

// An unknown argument stops a module before its code runs, so this reaches no part of the machine.
func TestEveryModuleRefusesAnUnknownArgument(t *testing.T) {
	for _, binary := range []string{"pinion-node", "pinion-cluster"} {
		_, list, found := strings.Cut(call(t, binary, "no-such-module", "{}").Msg, "Modules: ")
		if !found {
			t.Fatalf("%s does not list its modules", binary)
		}
		for module := range strings.SplitSeq(list, ", ") {
			if a := call(t, binary, module, `{"colour": "red", "_ansible_check_mode": true}`); !*a.Failed || *a.Changed || !strings.Contains(a.Msg, "colour: unknown argument") {
				t.Errorf("%s: got %q", module, a.Msg)
			}
		}
	}
}

func TestPinionNodeDoesNotImportClientGo(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", "pinion/cmd/pinion-node").Output()
	if err != nil || !strings.Contains(string(out), "pinion/pkg/host\n") || strings.Contains(string(out), "k8s.io/client-go") {
		t.Errorf("its packages are (%v):\n%s", err, out)
	}
}
