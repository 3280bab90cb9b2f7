package apiserver

import (
	"cmp"
	"maps"
	"path"
	"strconv"
	"time"

	"pinion/pkg/base/decode"
	"pinion/pkg/config/settings"
)

// DefaultAuditPolicy is the file of the policy for an inventory with no rules of its own.
const DefaultAuditPolicy = Dir + "/audit-policy.yaml"

// AuditDir is the directory of the audit log, or "" where the API server writes none to the host.
func AuditDir(c settings.Cluster) string {
	if !c.KubernetesAudit || c.AuditLogPath == "-" {
		return ""
	}
	return cmp.Or(c.AuditLogDir, "/var/log/kubernetes/audit")
}

func (s Setup) audit(c settings.Cluster) {
	if !c.Audits() {
		return
	}
	s.set("audit-policy-file", DefaultAuditPolicy)
	if rules, _ := c.CustomAuditRules(); rules != nil { // Rules that do not parse have been refused.
		for _, rule := range rules {
			decode.AsJSON(rule)
		}
		s.set("audit-policy-file", s.addDocument("audit-policy", document{"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "rules": rules}))
	}
	if dir := AuditDir(c); dir != "" {
		maps.Copy(s.Flags, map[string]string{"audit-log-path": path.Join(dir, path.Base(cmp.Or(c.AuditLogPath, "kube-apiserver-audit.log"))),
			"audit-log-maxage": "30", "audit-log-maxbackup": "10", "audit-log-maxsize": "100"})
	} else if c.KubernetesAudit {
		s.set("audit-log-path", "-")
	}
	if !c.AuditWebhook {
		return
	}
	mode := cmp.Or(c.AuditWebhookMode, "batch")
	s.set("audit-webhook-config-file", s.addWebhook("audit-webhook", c.AuditWebhookURL, c.AuditWebhookCluster))
	if s.set("audit-webhook-mode", mode); mode == "batch" {
		s.set("audit-webhook-batch-max-size", strconv.Itoa(*cmp.Or(c.AuditWebhookBatch, new(100))))
		s.set("audit-webhook-batch-max-wait", cmp.Or(c.AuditWebhookPatience, &settings.Duration{Duration: time.Second}).String())
	}
}
