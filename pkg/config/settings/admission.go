package settings

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"pinion/pkg/base/decode"
	"pinion/pkg/base/ordered"
	"pinion/pkg/base/spelling"
)

// Admission holds what the API server lets into the cluster.
type Admission struct {
	EnabledPlugins  []string `json:"kube_apiserver_enable_admission_plugins,omitzero" to:"-" format:"commas" doc:"Admission plugins to run beside the default ones and NodeRestriction."`
	DisabledPlugins []string `json:"kube_apiserver_disable_admission_plugins,omitzero" to:"kube-apiserver:disable-admission-plugins" format:"commas" doc:"Those to leave out."`
	// The file is written whenever a variable needs it.
	AdmissionFile   bool                      `json:"kube_apiserver_admission_control_config_file,omitzero" to:"-" doc:"Give the API server a file for the plugins' settings. Pinion does that whenever one of them needs it."`
	EventRateLimits map[string]EventRateLimit `json:"kube_apiserver_admission_event_rate_limits,omitzero" to:"-" doc:"The limits of the plugin EventRateLimit, each under any name, with type, qps, burst and cache_size."`

	PodSecurity         bool `json:"kube_pod_security_use_default,omitzero" to:"-" doc:"Hold the pods of every namespace without Pod Security labels to these levels."`
	PodSecurityDefaults `when:"kube_pod_security_use_default"`
}

// PodSecurityDefaults hold for a namespace that has no labels of its own.
type PodSecurityDefaults struct {
	Enforce        string   `json:"kube_pod_security_default_enforce,omitzero" choices:"privileged,baseline,restricted" doc:"The level above which a pod is refused. Unset, it is baseline."`
	EnforceVersion string   `json:"kube_pod_security_default_enforce_version,omitzero" doc:"The version of that level, such as v1.34. Unset, it is the API server's."`
	Audit          string   `json:"kube_pod_security_default_audit,omitzero" choices:"privileged,baseline,restricted" doc:"The level above which the audit log notes it. Unset, it is restricted."`
	AuditVersion   string   `json:"kube_pod_security_default_audit_version,omitzero" doc:"That level's version."`
	Warn           string   `json:"kube_pod_security_default_warn,omitzero" choices:"privileged,baseline,restricted" doc:"The level above which kubectl warns. Unset, it is restricted."`
	WarnVersion    string   `json:"kube_pod_security_default_warn_version,omitzero" doc:"That level's version."`
	ExemptUsers    []string `json:"kube_pod_security_exemptions_usernames,omitzero" doc:"Users whose own pods are not checked."`
	ExemptRuntimes []string `json:"kube_pod_security_exemptions_runtime_class_names,omitzero" format:"name" doc:"Runtime classes whose pods are not."`
	ExemptSpaces   []string `json:"kube_pod_security_exemptions_namespaces,omitzero" format:"namespace" doc:"Namespaces whose pods are not. kube-system is always exempt, and so are those of MetalLB and local-path storage."`
}

// EventRateLimit is one bucket of Events.
type EventRateLimit struct {
	Type      string `json:"type" choices:"Server,Namespace,User,SourceAndObject"`
	QPS       int    `json:"qps" min:"1"`
	Burst     int    `json:"burst" min:"1"`
	CacheSize int    `json:"cache_size" min:"0"`
}

// OptionalPlugins are the admission plugins that run only where a flag names them.
var OptionalPlugins = strings.Fields(`AlwaysAdmit AlwaysDeny AlwaysPullImages DenyServiceExternalIPs EventRateLimit
	ExtendedResourceToleration ImagePolicyWebhook LimitPodHardAntiAffinityTopology NamespaceAutoProvision NamespaceExists
	NodeRestriction OwnerReferencesPermissionEnforcement PodNodeSelector PodTolerationRestriction`)

// ExemptNamespaces are the operator's, and those in which Pinion runs pods that reach into the host. An add-on's is among
// them also while it is off, since its pods come and go at another time than the API servers change.
func (c Cluster) ExemptNamespaces() []string {
	return ordered.Unique([]string{"kube-system", c.MetalLBSpace(), c.LocalPathSpace()}, c.ExemptSpaces)
}

var policyVersion = regexp.MustCompile(`^(latest|v1\.(0|[1-9]\d*))$`)

func (c *Cluster) validateAdmission(r *report) {
	const enable, limits = "kube_apiserver_enable_admission_plugins", "kube_apiserver_admission_event_rate_limits"
	c.EnabledPlugins, c.DisabledPlugins = splitCommas(c.EnabledPlugins), splitCommas(c.DisabledPlugins)
	ownFile := c.APIServerExtraArgs["admission-control-config-file"] != ""
	for _, name := range c.EnabledPlugins {
		// Each version of Kubernetes has other default plugins, so only the API server can refuse every wrong name.
		switch closest, distance := spelling.Nearest(name, append([]string{"PodSecurity"}, OptionalPlugins...)); {
		case name == "PodSecurityPolicy":
			r.stop(enable, "Kubernetes no longer has "+name, "remove it, and see kube_pod_security_use_default")
		case name != closest && distance <= 2:
			r.stop(enable, "no plugin is named "+name, "did you mean "+closest+"?")
		case slices.Contains(c.DisabledPlugins, name):
			r.stop(enable, name+" is also in kube_apiserver_disable_admission_plugins", "take it out of one list")
		case name == "AlwaysDeny":
			r.stop(enable, name+" would refuse every change to the cluster", "remove it")
		case name == "ImagePolicyWebhook" && !ownFile:
			r.stop(enable, name+" needs settings that have no variable", "name a file of yours as admission-control-config-file in kube_kubeadm_apiserver_extra_args")
		case name == "EventRateLimit" && c.EventRateLimits == nil && !ownFile && !r.refused(limits):
			r.stop(limits, "is unset, and the plugin EventRateLimit does not start without a limit", "write it like {all: {type: Server, qps: 50, burst: 100}}")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.EventRateLimits)) {
		if limit := c.EventRateLimits[name]; limit.Type == "" || limit.QPS == 0 || limit.Burst == 0 {
			r.stop(limits, decode.Show(name, false)+" is incomplete", "give it a type, a qps and a burst")
		}
	}
	if c.EventRateLimits != nil && !slices.Contains(c.EnabledPlugins, "EventRateLimit") {
		c.EventRateLimits = nil
		r.ignore(limits, "EventRateLimit is not in "+enable)
	}
	c.stopIfOverridden(c.EventRateLimits != nil, limits, r, "admission-control-config-file")
	c.stopIfOverridden(c.EnabledPlugins != nil, enable, r, "enable-admission-plugins")
	if c.PodSecurity {
		c.validatePodSecurity(r)
	}
}

func (c *Cluster) validatePodSecurity(r *report) {
	const variable = "kube_pod_security_use_default"
	c.Enforce, c.Audit, c.Warn = cmp.Or(c.Enforce, "baseline"), cmp.Or(c.Audit, "restricted"), cmp.Or(c.Warn, "restricted")
	for i, version := range []*string{&c.EnforceVersion, &c.AuditVersion, &c.WarnVersion} {
		if *version = cmp.Or(*version, "latest"); !policyVersion.MatchString(*version) {
			r.stop("kube_pod_security_default_"+[]string{"enforce", "audit", "warn"}[i]+"_version", decode.Show(*version, false)+" is no version of a level", "write it like v1.34, or latest")
		}
	}
	if slices.Contains(c.DisabledPlugins, "PodSecurity") {
		r.stop(variable, "is on, but kube_apiserver_disable_admission_plugins has PodSecurity", "take it out of that list")
	}
	c.stopIfOverridden(true, variable, r, "admission-control-config-file")
}
