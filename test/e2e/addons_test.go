//go:build lab

package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"pinion/internal/lab/parts"
	"pinion/pkg/base/names"
	"pinion/test/labtest"
)

func TestAddons(t *testing.T) {
	c := labtest.Shared(t)
	c.Spoil(t)
	c.AddExtras(t, parts.ExtraMetricsServer)
	addonChart(t, c)
	addonFile(t, c, "files/pages.yaml", "\ufeffapiVersion: example.com/v1\r\nkind: Page\r\nmetadata: {name: home}\r\n---\r\n"+
		"apiVersion: v1\r\nkind: ConfigMap\r\nmetadata: {name: note}\r\ndata: {text: '{{ .Values }}'}\r\n")
	run := func(t *testing.T, values labtest.Vars) labtest.Result {
		c.SetVars("all", labtest.Vars{"metrics_server_enabled": true, "cluster_addons": []labtest.Vars{
			{"name": "web", "namespace": "site", "chart": "charts/web", "values": values},
			{"name": "pages", "namespace": "site", "manifests": []string{"files/pages.yaml"}},
		}})
		return c.Playbook(t, "cluster.yml")
	}
	requireServes := func(t *testing.T, result labtest.Result, status int, want string) {
		t.Helper()
		if result.Status != status {
			t.Fatalf("the run ended with %d:\n%s", result.Status, result.Output)
		}
		if got := c.Exec(t, "site", clusterPod(t, c, "site", "app=web").Name, "wget -qO- localhost"); strings.TrimSpace(got) != want {
			t.Errorf("it serves %q, want %q", got, want)
		}
	}

	scenarioStep(t, "they are installed", func(t *testing.T) {
		result := run(t, labtest.Vars{"text": "one"})
		requireServes(t, result, 0, "one")
		result.RequireText(t, "install the add-on web")
		if got := c.Kubectl(t, "get", "-n", "site", "configmap/note", "page/home", "-o", "jsonpath={.items[*].data.text}"); got != "{{ .Values }}" {
			t.Errorf("the manifest's text became %q", got)
		}
		labtest.Eventually(t, 2*time.Minute, "kubectl top", func() error {
			out, err := c.TryKubectl("top", "nodes", "--no-headers")
			if len(regexp.MustCompile(`\d+Mi`).FindAllString(out, -1)) != len(c.Nodes()) {
				return fmt.Errorf("got %q (%w)", out, err)
			}
			return nil
		})
		out, _ := doctorRun(t, c, "status")
		labtest.Result{Output: out}.RequireText(t, "Network: flannel", "DNS: coredns 2/2", "Add-ons: metrics-server 1/1, web 1/1 ready.")
	})
	scenarioStep(t, "a rerun changes and downloads nothing", func(t *testing.T) {
		if requests := c.Requests(t, func() { run(t, labtest.Vars{"text": "one"}).RequireUnchanged(t) }); len(requests) > 0 {
			t.Errorf("it asked the mirror for %v", requests)
		}
	})
	scenarioStep(t, "a change arrives, and a deleted object comes back", func(t *testing.T) {
		c.Kubectl(t, "delete", "-n", "site", "configmap/note")
		claims := func() string {
			return c.Kubectl(t, "get", "-n", "site", "pvc", "-o", "jsonpath={.items[*].metadata.uid}")
		}
		before := claims()
		requireServes(t, run(t, labtest.Vars{"text": "two"}), 0, "two")
		if c.Kubectl(t, "get", "-n", "site", "configmap/note"); claims() != before {
			t.Error("a claim was replaced")
		}
	})
	scenarioStep(t, "a new name is refused before anything goes", func(t *testing.T) {
		c.SetVars("all", labtest.Vars{"cluster_addons": []labtest.Vars{{"name": "renamed", "namespace": "site", "manifests": "files/pages.yaml", "take_over": true}}})
		clusterRequireRefusal(t, c.Playbook(t, "cluster.yml"), "belongs to the add-on pages")
		c.Kubectl(t, "get", "-n", "site", "configmap/note", "deployment/web")
	})
	scenarioStep(t, "a broken change is named and rolled back", func(t *testing.T) {
		result := run(t, labtest.Vars{"text": "three", "first": "echo no licence file; exit 1"})
		requireServes(t, result, 2, "two")
		clusterRequireRefusal(t, result, "cluster_addons: the add-on web failed", "no licence file", "rolled back to revision 2")
		run(t, labtest.Vars{"text": "two"}).RequireUnchanged(t)
	})
	scenarioStep(t, "an object that owns a claim is neither dropped nor removed", func(t *testing.T) {
		// As a database's object owns a StatefulSet, and that owns the claims.
		own := func(object, apiVersion, kind, name string) {
			uid := c.Kubectl(t, "get", "-n", "site", kind, name, "-o", "jsonpath={.metadata.uid}")
			c.Kubectl(t, "patch", "-n", "site", object, "-p", fmt.Sprintf(`{"metadata": {"ownerReferences": [{"apiVersion": %q, "kind": %q, "name": %q, "uid": %q}]}}`, apiVersion, kind, name, uid))
		}
		c.Kubectl(t, "create", "-n", "site", "configmap", "between")
		own("configmap/between", "example.com/v1", "Page", "home")
		own("pvc/data", "v1", "ConfigMap", "between")
		addonFile(t, c, "files/pages.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: note}\n")
		clusterRequireRefusal(t, run(t, labtest.Vars{"text": "two"}), "Page site/home owns PersistentVolumeClaim site/data", "delete it with kubectl")
		clusterRequireRefusal(t, c.Playbook(t, "cluster.yml", "-e", `{"cluster_addons": []}`), "removing the add-on pages", "Page site/home owns PersistentVolumeClaim site/data")
		c.Kubectl(t, "get", "-n", "site", "page/home", "pvc/data")
		c.Kubectl(t, "patch", "-n", "site", "pvc/data", "-p", `{"metadata": {"ownerReferences": null}}`)
	})
	scenarioStep(t, "they are removed, but for definitions and volumes", func(t *testing.T) {
		c.SetVars("all", labtest.Vars{"metrics_server_enabled": nil, "cluster_addons": nil})
		c.MustPlaybook(t, "cluster.yml", "-e", "cluster_addon=misspelt").RequireText(t, "web stays", "pages stays")
		c.MustPlaybook(t, "cluster.yml")
		left := c.Kubectl(t, "get", "-A", "-o", "name", "-l", names.AddonLabel, "deployments,configmaps,secrets,apiservices,pages,pvc,crd")
		if want := "persistentvolumeclaim/data\npersistentvolumeclaim/hook\ncustomresourcedefinition.apiextensions.k8s.io/pages.example.com"; left != want {
			t.Errorf("left:\n%s", left)
		}
		c.Playbook(t, "cluster.yml").RequireUnchanged(t)
	})
	scenarioStep(t, "one that took objects over and never ran leaves them", func(t *testing.T) {
		c.Kubectl(t, "create", "-n", "site", "configmap", "mine", "--from-literal", "k=v")
		addonFile(t, c, "files/mine.yaml", "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: mine}}\n---\n{apiVersion: v1, kind: Service, metadata: {name: no-ports}}")
		c.SetVars("all", labtest.Vars{"cluster_addons": []labtest.Vars{{"name": "mine", "namespace": "site", "manifests": "files/mine.yaml", "take_over": true}}})
		clusterRequireRefusal(t, c.Playbook(t, "cluster.yml"), "mine is not removed")
		c.SetVars("all", labtest.Vars{"cluster_addons": nil})
		c.MustPlaybook(t, "cluster.yml").RequireText(t, "mine never ran")
		if got := c.Kubectl(t, "get", "-n", "site", "configmap/mine", "-o", "jsonpath={.data.k}"); got != "v" {
			t.Errorf("it has %q", got)
		}
	})
	scenarioStep(t, "no hook, rollback or removal deletes what was there before", func(t *testing.T) { addonCheckOlderObjects(t, c) })
}

func addonCheckOlderObjects(t *testing.T, c *labtest.Cluster) {
	const claim = "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}"
	const broken = "---\n{apiVersion: v1, kind: Service, metadata: {name: no-ports}}\n"
	configMap := func(metadata string) string {
		return "---\n{apiVersion: v1, kind: ConfigMap, metadata: {" + metadata + "}}\n"
	}
	run := func(replicas int, takeOver bool, more string) labtest.Result {
		addonFile(t, c, "files/db.yaml", fmt.Sprintf(`---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: db}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  replicas: %d
  persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}
  selector: {matchLabels: {app: db}}
  template: {metadata: {labels: {app: db}}, spec: {containers: [{name: main, image: "busybox:1.37"}]}}
  volumeClaimTemplates: [{metadata: {name: d}, %s}]
%s`, replicas, claim, more))
		item := labtest.Vars{"name": "db", "namespace": "site", "manifests": "files/db.yaml", "take_over": takeOver}
		if replicas > 0 {
			item["timeout"] = "5s" // No volume takes the claim, so the pod never starts.
		}
		c.SetVars("all", labtest.Vars{"cluster_addons": []labtest.Vars{item}})
		return c.Playbook(t, "cluster.yml")
	}
	c.Apply(t, configMap("name: older")+"---\n{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: d-db-0}, "+claim+"}", "-n", "site")
	run(0, false, "").RequireText(t, "install the add-on db")
	clusterRequireRefusal(t, run(0, false, configMap("name: older, annotations: {helm.sh/hook: pre-upgrade}")), "ConfigMap site/older is there already", "take_over")
	clusterRequireRefusal(t, run(0, true, configMap("name: older")+configMap("name: newer")+broken), "db is rolled back to revision 1")
	if left := c.Kubectl(t, "get", "-n", "site", "-o", "name", "--ignore-not-found", "configmap/older", "configmap/newer"); left != "configmap/older" {
		t.Errorf("the rollback left %q", left)
	}
	clusterRequireRefusal(t, run(1, false, ""), "delete the claim d-db-0", "nothing is rolled back")

	uid := c.Kubectl(t, "get", "clusterrole/db", "-o", "jsonpath={.metadata.uid}")
	c.Apply(t, "---\n{apiVersion: v1, kind: Namespace, metadata: {name: owned, ownerReferences: [{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, name: db, uid: "+uid+"}]}}")
	c.SetVars("all", labtest.Vars{"cluster_addons": nil})
	clusterRequireRefusal(t, c.Playbook(t, "cluster.yml"), "ClusterRole db owns Namespace owned")
	c.Kubectl(t, "delete", "clusterrole/db")
	c.MustPlaybook(t, "cluster.yml").RequireText(t, "remove the add-on db")
	if ended := c.Kubectl(t, "get", "-n", "site", "pvc/d-db-0", "-o", "jsonpath={.metadata.deletionTimestamp}"); ended != "" {
		t.Errorf("the claim was deleted at %s", ended)
	}
}
