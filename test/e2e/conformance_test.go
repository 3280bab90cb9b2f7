//go:build conformance

package e2e

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"pinion/internal/lab"
	"pinion/internal/lab/parts"
	"pinion/test/labtest"
)

// The suite needs two nodes that take pods. Both have an isolated core, so every container goes through the shim.
func TestConformance(t *testing.T) {
	c := labtest.FreshWith(t, []string{parts.ExtraKubernetes(parts.DefaultKubeVersion), parts.ExtraConformance}, "cp1", "w1", "w4")
	c.SetVars("all", labtest.Vars{"kube_version": nil, "etcd_image_tag": nil, "kubelet_fail_cgroup_v1": false})
	c.MustPlaybook(t, "cluster.yml")
	if got := c.Kubectl(t, "get", "nodes", "--selector=pinion.io/cpu-isolation", "--output=jsonpath={.items[*].status.nodeInfo.kubeletVersion}"); got != "v"+parts.DefaultKubeVersion+" v"+parts.DefaultKubeVersion {
		t.Fatalf("the isolated nodes run %q", got)
	}
	dir := t.TempDir()
	labtest.Must(t, os.WriteFile(dir+"/registries.yml", []byte("{promoterE2eRegistry: "+lab.RegistryHost+"/e2e-test-images, gcRegistry: "+lab.RegistryHost+"}"), 0o600))
	c.Env = append(c.Env, "KUBE_TEST_REPO_LIST="+dir+"/registries.yml")
	// Most of a test's time is waiting.
	result := c.Run(t, c.Parts.E2E+"/ginkgo", "--procs=12", "--no-color", "--silence-skips", "--timeout=2h", "--output-dir="+dir, "--json-report=report.json",
		// That test reads the files of Alpine Linux in its image, which the lab cannot make.
		"--skip=ImageVolume", `--focus=\[sig-(node|network)\].*\[Conformance\]`, c.Parts.E2E+"/e2e.test", "--", "--kubeconfig="+c.Kubeconfig, "--provider=skeleton", "--disable-log-dump")

	var suites []struct {
		SpecReports []struct {
			ContainerHierarchyTexts           []string
			LeafNodeType, LeafNodeText, State string
			Failure                           struct{ Message string }
		}
	}
	report, err := os.ReadFile(dir + "/report.json")
	labtest.Must(t, err)
	labtest.Must(t, json.Unmarshal(report, &suites))
	passed := 0
	for _, spec := range suites[0].SpecReports {
		if spec.State == "passed" && spec.LeafNodeType == "It" {
			passed++
		} else if spec.State != "passed" && spec.State != "skipped" {
			t.Errorf("%s %s: %s: %.500s", strings.Join(spec.ContainerHierarchyTexts, " "), spec.LeafNodeText, spec.State, spec.Failure.Message)
		}
	}
	if t.Logf("%d passed", passed); passed < 80 || result.Status != 0 {
		t.Errorf("ginkgo ended with status %d", result.Status)
	}
}
