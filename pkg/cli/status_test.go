package cli

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode"

	corev1 "k8s.io/api/core/v1"

	"pinion/pkg/base/names"
	"pinion/pkg/cli/clusterview/clustertest"
	"pinion/pkg/cpu/agentreport"
	"pinion/pkg/network/attachment"
)

// useCluster points KUBECONFIG at a server for the cluster, and at nothing of this machine's.
func useCluster(t *testing.T, c *clustertest.Cluster) *clustertest.Server {
	server := c.Serve(t)
	t.Setenv("KUBECONFIG", server.Kubeconfig)
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	t.Setenv("COLUMNS", "")
	return server
}

// runLine returns both of a command line's streams as one.
func runLine(t *testing.T, line string) (string, int) {
	var out strings.Builder
	status := Main(t.Context(), strings.Fields(line), &out, &out)
	return out.String(), status
}

func wantLine(t *testing.T, line string, status int, text string) {
	t.Helper()
	if out, got := runLine(t, line); got != status || !strings.Contains(out, text) {
		t.Errorf("%s: want status %d and %q, got %d and:\n%s", line, status, text, got, out)
	}
}

func TestExitStatus(t *testing.T) {
	c := clustertest.Sound(t, "thin")
	server := useCluster(t, c)
	wantLine(t, "pinion doctor", 0, "No faults in 4 nodes and 5 pods.\n")
	wantLine(t, "pinion status node/w1", 0, "net/router/app")
	wantLine(t, "pinion status w9", 2, `no node is named "w9"`)
	wantLine(t, "pinion status w1,x=y", 2, `no node is named "w1,x=y"`)
	wantLine(t, "pinion status -o yaml", 2, "it takes text or json")
	wantLine(t, "pinion doctor --bogus", 2, "see pinion doctor --help")
	wantLine(t, "pinion docter", 2, "Did you mean this?\n  doctor")

	c.Node("w1").Annotations[names.PendingAnnotation] = "hugepages"
	wantLine(t, "pinion doctor", 0, "1 warning.")
	c.Networks = nil
	wantLine(t, "pinion doctor", 1, "FAULT    network-missing: pod net/router on w1\n")
	wantLine(t, "pinion doctor -o json", 1, `"check": "network-missing"`)
	wantLine(t, "pinion status", 0, "4 nodes")

	c.Refuse["nodes"], c.Refuse["pods"] = http.StatusForbidden, http.StatusForbidden
	wantLine(t, "pinion doctor", 2, "viewer-role.yaml")
	server.Close()
	wantLine(t, "pinion doctor", 2, "check that the API server is up")
}

func TestKubeconfig(t *testing.T) {
	other := (&clustertest.Cluster{}).Serve(t)
	server := useCluster(t, clustertest.Sound(t, "thin"))
	wantLine(t, "pinion status --kubeconfig "+other.Kubeconfig, 0, "0 nodes")

	text, err := os.ReadFile(other.Kubeconfig)
	if err == nil {
		err = os.WriteFile(other.Kubeconfig, []byte(strings.ReplaceAll(string(text), "test", "empty")), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("KUBECONFIG", server.Kubeconfig+string(os.PathListSeparator)+other.Kubeconfig)
	wantLine(t, "pinion status", 0, "4 nodes")
	wantLine(t, "pinion status --context empty", 0, "0 nodes")
	wantLine(t, "pinion status --context gone", 2, `"gone" does not exist`)
	wantLine(t, "pinion __complete doctor --context=", 0, "empty\ntest\n")

	absent := filepath.Join(t.TempDir(), "absent")
	wantLine(t, "pinion status --kubeconfig "+absent, 2, "no such file")
	t.Setenv("KUBECONFIG", absent)
	wantLine(t, "pinion status", 2, "give --kubeconfig or set KUBECONFIG")
}

func TestAsKubectlPlugin(t *testing.T) {
	useCluster(t, clustertest.Sound(t, "thin"))
	wantLine(t, "/usr/local/bin/kubectl-pinion status", 0, "4 nodes")
	wantLine(t, "kubectl-pinion status --help", 0, "  kubectl pinion status [NODE] [flags]\n\nExamples:\n  kubectl pinion status\n")
	wantLine(t, "kubectl_complete-pinion status w", 0, "w1\nw2\nw3\n:4\n")
}

func TestVersionIsTheCollections(t *testing.T) {
	galaxy, err := os.ReadFile("../../galaxy.yml")
	if err != nil || !strings.Contains(string(galaxy), "\nversion: "+Version+"\n") {
		t.Errorf("galaxy.yml has another version than %s: %v", Version, err)
	}
	wantLine(t, "pinion --version", 0, "pinion "+Version+"\n")
}

func TestControlCharactersShowAsText(t *testing.T) {
	const text = "\x1b[2J\a\r\u009b\u202e"
	c := clustertest.Sound(t, "thin")
	useCluster(t, c)
	node, stuck := c.Node("w1"), clustertest.Pod("net", "stuck", "w1")
	node.Annotations[names.PendingAnnotation], node.Status.NodeInfo.KubeletVersion = "reboot"+text, text
	c.Node("w2").Status.NodeInfo.ContainerRuntimeVersion = text + "://" + text
	clustertest.EditReport(t, node, func(r *agentreport.Report) {
		r.Holders[0].Pod, r.Intruders = text, []agentreport.Intruder{{Workload: agentreport.Workload{Pod: text}}}
	})
	c.Pod("router").Annotations[attachment.NetworksKey] = `[{"name": "\u001b[2J"}]`
	stuck.Status = corev1.PodStatus{Phase: corev1.PodPending}
	c.Pods = append(c.Pods, stuck)
	c.Events = []*corev1.Event{{Reason: "FailedCreatePodSandBox", Message: "event" + text, InvolvedObject: corev1.ObjectReference{UID: stuck.UID}}}

	wantLine(t, "pinion doctor", 1, `event\x1b[2J\a\r\u009b\u202e`)
	for _, line := range []string{"status", "status w1", "doctor", "status -o json", "status w1 -o json", "doctor -o json"} {
		out, _ := runLine(t, "pinion "+line)
		if !strings.Contains(out, `\u009b`) || strings.ContainsFunc(out, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }) {
			t.Errorf("%s writes %q", line, out)
		}
	}
}

// Scripts depend on these documents. A change to one, other than a new field, needs a new version number.
func TestJSONIsStable(t *testing.T) {
	c := clustertest.Sound(t, "thin")
	useCluster(t, c)
	clustertest.Offer(c.Node("w1"), "hugepages-1Gi", 8<<30, 8<<30)
	clustertest.Offer(c.Node("w2"), names.ExclusiveCores, 4, 0)
	c.Nodes, c.Networks = c.Nodes[:3], nil
	for file, line := range map[string]string{"status.json": "status", "status-node.json": "status w1", "doctor.json": "doctor"} {
		want, err := os.ReadFile(filepath.Join("testdata", file))
		if got, _ := runLine(t, "pinion -o json "+line); err != nil || got != string(want) {
			t.Errorf("pinion %s differs from testdata/%s (%v):\n%s", line, file, err, got)
		}
	}
}
