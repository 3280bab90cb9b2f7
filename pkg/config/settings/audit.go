package settings

import (
	"gopkg.in/yaml.v3"
)

// Auditing holds what the API server records of its requests, beside kubernetes_audit itself.
type Auditing struct {
	AuditRules   string `json:"audit_policy_custom_rules,omitzero" to:"-" format:"multiline" doc:"The rules of the audit policy, as the text of a YAML list. Unset, every request is recorded without its body."`
	AuditLogPath string `json:"audit_log_path,omitzero" to:"-" doc:"Its last part names the log in audit_log_hostpath. With -, the log goes to the API server's output."`
	AuditLogDir  string `json:"audit_log_hostpath,omitzero" to:"-" format:"path" doc:"The log's directory on the control planes. Unset, it is /var/log/kubernetes/audit."`

	AuditWebhook         bool           `json:"kubernetes_audit_webhook,omitzero" to:"-" doc:"Send the audit events to a webhook."`
	AuditWebhookURL      string         `json:"audit_webhook_server_url,omitzero" when:"kubernetes_audit_webhook" format:"endpoint" secret:"url" doc:"Its address."`
	AuditWebhookCluster  map[string]any `json:"audit_webhook_server_extra_args,omitzero" when:"kubernetes_audit_webhook" secret:"true" doc:"More keys for its entry in a kubeconfig, such as certificate-authority-data."`
	AuditWebhookMode     string         `json:"audit_webhook_mode,omitzero" when:"kubernetes_audit_webhook" choices:"batch,blocking,blocking-strict" doc:"Whether a request waits for it. Unset, it is batch."`
	AuditWebhookBatch    *int           `json:"audit_webhook_batch_max_size,omitzero" when:"kubernetes_audit_webhook" min:"1" doc:"The most events in a batch. Unset, it is 100."`
	AuditWebhookPatience *Duration      `json:"audit_webhook_batch_max_wait,omitzero" when:"kubernetes_audit_webhook" doc:"The longest that a batch waits to fill. Unset, it is 1s."`
}

// Audits reports whether the API server has an audit policy.
func (c Cluster) Audits() bool { return c.KubernetesAudit || c.AuditWebhook }

// CustomAuditRules returns the items of audit_policy_custom_rules.
func (a Auditing) CustomAuditRules() (rules []map[string]any, err error) {
	err = yaml.Unmarshal([]byte(a.AuditRules), &rules)
	return rules, err
}

func (c *Cluster) validateAudit(r *report) {
	if !c.KubernetesAudit {
		c.AuditLogPath, c.AuditLogDir = "", ""
	}
	if !c.Audits() {
		c.AuditRules = ""
	}
	if rules, err := c.CustomAuditRules(); c.AuditRules != "" && (err != nil || len(rules) == 0) {
		r.stop("audit_policy_custom_rules", "is not the text of a list of rules", "write | after the colon, and below it lines such as - level: Metadata")
	}
	if c.AuditWebhook && c.AuditWebhookURL == "" && !r.refused("audit_webhook_server_url") {
		r.stop("audit_webhook_server_url", "is unset, but kubernetes_audit_webhook is on", "give the webhook's address")
	}
	c.stopIfOverridden(c.AuditRules != "", "audit_policy_custom_rules", r, "audit-policy-file")
}
