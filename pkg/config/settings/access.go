package settings

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"maps"
	"slices"
	"strings"

	"pinion/pkg/base/decode"
)

// Transport holds how the components' connections are secured.
type Transport struct {
	TLSMinVersion       string   `json:"tls_min_version,omitzero" to:"kube-apiserver:tls-min-version kube-controller-manager:tls-min-version kube-scheduler:tls-min-version kubelet:tlsMinVersion" choices:"VersionTLS10,VersionTLS11,VersionTLS12,VersionTLS13" doc:"The oldest TLS that the API server, the controller manager, the scheduler and kubelet accept."`
	TLSCipherSuites     []string `json:"tls_cipher_suites,omitzero" to:"kube-apiserver:tls-cipher-suites kube-controller-manager:tls-cipher-suites kube-scheduler:tls-cipher-suites kubelet:tlsCipherSuites" format:"commas" doc:"Their ciphers, up to TLS 1.2."`
	EtcdCipherSuites    []string `json:"etcd_tls_cipher_suites,omitzero" scope:"etcd" to:"etcd:cipher-suites" format:"commas" doc:"etcd's ciphers."`
	ServingCertificates bool     `json:"kubelet_rotate_server_certificates,omitzero" to:"kubelet:serverTLSBootstrap" doc:"kubelets get their serving certificates from the cluster's CA, and the API server checks them. Pinion approves the requests."`
}

// Access holds who may use the API server. The variables after a switch are read only while it is on.
type Access struct {
	// AnonymousAuth is nil unless it is false.
	AnonymousAuth         *bool `json:"kube_api_anonymous_auth,omitzero" to:"-" doc:"false turns away every request without credentials, but for the three health checks."`
	RemoveAnonymousAccess bool  `json:"remove_anonymous_access,omitzero" to:"-" doc:"Delete the RoleBinding with which anyone reads the ConfigMap cluster-info."`

	TokenWebhook         bool   `json:"kube_webhook_token_auth,omitzero" to:"-" doc:"Ask a webhook whose a token is."`
	TokenWebhookURL      string `json:"kube_webhook_token_auth_url,omitzero" when:"kube_webhook_token_auth" format:"endpoint" secret:"url" doc:"Its address."`
	TokenWebhookCA       string `json:"kube_webhook_token_auth_ca_data,omitzero" when:"kube_webhook_token_auth" format:"multiline" doc:"Its CA, as PEM or the base64 of that."`
	TokenWebhookInsecure bool   `json:"kube_webhook_token_auth_url_skip_tls_verify,omitzero" when:"kube_webhook_token_auth" doc:"Do not check its certificate."`

	AuthenticationFile      bool             `json:"kube_apiserver_use_authentication_config_file,omitzero" to:"-" doc:"Give the API server an AuthenticationConfiguration."`
	AuthenticationVersion   string           `json:"kube_apiserver_authentication_config_api_version,omitzero" when:"kube_apiserver_use_authentication_config_file" choices:"v1,v1beta1,v1alpha1" doc:"Its version. Unset, it is v1beta1."`
	AuthenticationJWT       []map[string]any `json:"kube_apiserver_authentication_config_jwt,omitzero" when:"kube_apiserver_use_authentication_config_file" doc:"Its issuers, beside that of kube_oidc_auth."`
	AuthenticationAnonymous *Anonymous       `json:"kube_apiserver_authentication_config_anonymous,omitzero" when:"kube_apiserver_use_authentication_config_file" doc:"Its enabled and conditions. The health checks stay open."`

	// AuthorizationModes is nil where it is kubeadm's.
	AuthorizationModes []string `json:"authorization_modes,omitzero" to:"-" format:"commas" doc:"The authorizers, in order. Node and RBAC must be among them."`

	AccessWebhook         bool   `json:"kube_webhook_authorization,omitzero" to:"-" doc:"Ask a webhook what a user may do."`
	AccessWebhookURL      string `json:"kube_webhook_authorization_url,omitzero" when:"kube_webhook_authorization" format:"endpoint" secret:"url" doc:"Its address."`
	AccessWebhookInsecure bool   `json:"kube_webhook_authorization_url_skip_tls_verify,omitzero" when:"kube_webhook_authorization" doc:"Do not check its certificate."`

	AuthorizationFile    bool             `json:"kube_apiserver_use_authorization_config_file,omitzero" to:"-" doc:"Give the API server an AuthorizationConfiguration, in place of authorization_modes."`
	AuthorizationVersion string           `json:"kube_apiserver_authorization_config_api_version,omitzero" when:"kube_apiserver_use_authorization_config_file" choices:"v1,v1beta1,v1alpha1" doc:"Its version. Unset, it is v1."`
	Authorizers          []map[string]any `json:"kube_apiserver_authorization_config_authorizers,omitzero" when:"kube_apiserver_use_authorization_config_file" doc:"Its authorizers. The kubeConfigFile /etc/kubernetes/webhook-authorization-config.yaml stands for kube_webhook_authorization's webhook."`

	OIDC       bool `json:"kube_oidc_auth,omitzero" to:"-" doc:"Accept the tokens of an OpenID Connect issuer."`
	OIDCIssuer `when:"kube_oidc_auth"`
}

// OIDCIssuer is the one whose tokens the API server accepts.
type OIDCIssuer struct {
	OIDCURL            string `json:"kube_oidc_url,omitzero" doc:"The issuer, exactly as its tokens name it."`
	OIDCClientID       string `json:"kube_oidc_client_id,omitzero" doc:"The client that a token must be for."`
	OIDCCA             string `json:"kube_oidc_ca_cert,omitzero" format:"multiline" doc:"The issuer's CA, as PEM or the base64 of that."`
	OIDCCAFile         string `json:"kube_oidc_ca_file,omitzero" format:"path" doc:"In place of that, a file of yours on every control plane."`
	OIDCUsernameClaim  string `json:"kube_oidc_username_claim,omitzero" doc:"The claim that names the user. Unset, it is sub."`
	OIDCUsernamePrefix string `json:"kube_oidc_username_prefix,omitzero" doc:"What goes before that name, or - for nothing. Unset, it is the issuer and #, or nothing before an email."`
	OIDCGroupsClaim    string `json:"kube_oidc_groups_claim,omitzero" doc:"The claim that lists the groups."`
	OIDCGroupsPrefix   string `json:"kube_oidc_groups_prefix,omitzero" doc:"What goes before each of them."`
}

// Anonymous says where a request needs no credentials: nowhere, everywhere, or at the paths of its conditions.
type Anonymous struct {
	Enabled    bool `json:"enabled"`
	Conditions []struct {
		Path string `json:"path"`
	} `json:"conditions"`
}

// HasAuthenticationFile reports whether the API server reads an AuthenticationConfiguration. Its flag for anonymous
// requests would also turn away kubelet's probes.
func (a Access) HasAuthenticationFile() bool { return a.AuthenticationFile || a.AnonymousAuth != nil }

// LimitsAnonymous reports whether a request without credentials gets no further than some paths.
func (a Access) LimitsAnonymous() bool {
	given := a.AuthenticationAnonymous
	return a.AnonymousAuth != nil || a.AuthenticationFile && given != nil && (!given.Enabled || len(given.Conditions) > 0)
}

// splitCommas gives each word an item, also where one item has several.
func splitCommas(items []string) []string {
	if len(items) == 0 {
		return nil
	}
	return strings.Split(strings.Join(items, ","), ",")
}

func (t *Transport) validateTransport(r *report) {
	known := []string{"TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305", "TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305"} // Go's earlier names.
	for _, suite := range slices.Concat(tls.CipherSuites(), tls.InsecureCipherSuites()) {
		known = append(known, suite.Name)
	}
	check := func(variable string, suites []string, tls13 bool) {
		const needed = "TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256"
		if i := slices.IndexFunc(suites, func(name string) bool { return !slices.Contains(known, name) }); i >= 0 {
			r.stop(variable, decode.Show(suites[i], false)+" is no cipher suite", "write each like "+needed)
		} else if suites != nil && !tls13 && !slices.Contains(suites, needed) {
			r.stop(variable, "lacks the suite that HTTP/2 needs with kubeadm's RSA keys", "add "+needed)
		}
	}
	t.TLSCipherSuites, t.EtcdCipherSuites = splitCommas(t.TLSCipherSuites), splitCommas(t.EtcdCipherSuites)
	check("tls_cipher_suites", t.TLSCipherSuites, t.TLSMinVersion == "VersionTLS13")
	check("etcd_tls_cipher_suites", t.EtcdCipherSuites, false)
}

func (c *Cluster) validateAuthentication(r *report) {
	if c.AnonymousAuth != nil && *c.AnonymousAuth {
		c.AnonymousAuth = nil
	}
	if c.OIDC {
		c.validateOIDC(r)
	}
	if c.TokenWebhook && c.TokenWebhookURL == "" && !r.refused("kube_webhook_token_auth_url") {
		r.stop("kube_webhook_token_auth_url", "is unset, but kube_webhook_token_auth is on", "give the webhook's address")
	}
	if c.TokenWebhookCA = certificates("kube_webhook_token_auth_ca_data", c.TokenWebhookCA, r); c.TokenWebhookCA != "" && c.TokenWebhookInsecure {
		r.stop("kube_webhook_token_auth_url_skip_tls_verify", "cannot go with kube_webhook_token_auth_ca_data", "remove one")
	}
	if !c.HasAuthenticationFile() {
		return
	}
	for _, flag := range slices.Sorted(maps.Keys(c.APIServerExtraArgs)) {
		if strings.HasPrefix(flag, "oidc-") || flag == "anonymous-auth" || flag == "authentication-config" {
			r.stop("kube_kubeadm_apiserver_extra_args", flag+" cannot go with kube_api_anonymous_auth: false, nor with kube_apiserver_use_authentication_config_file",
				"remove it, and use the kube_oidc_* or kube_apiserver_authentication_config_* variables")
		}
	}
}

func (a *Access) validateOIDC(r *report) {
	if !strings.HasPrefix(a.OIDCURL, "https://") || !decode.Fits("url", a.OIDCURL) {
		r.stop("kube_oidc_url", "is no https URL, but kube_oidc_auth is on", "write it like https://id.example.com/realms/ops")
	}
	if a.OIDCClientID == "" {
		r.stop("kube_oidc_client_id", "is unset, but kube_oidc_auth is on", "give the client's id at the issuer")
	}
	// Kubespray writes the one into the other.
	if a.OIDCCA = certificates("kube_oidc_ca_cert", a.OIDCCA, r); a.OIDCCA != "" {
		a.OIDCCAFile = ""
	}
	if a.OIDCCAFile != "" && a.HasAuthenticationFile() {
		r.stop("kube_oidc_ca_file", "names a file, but an AuthenticationConfiguration takes only the certificate itself", "put its text in kube_oidc_ca_cert")
	}
}

// certificates returns PEM, from that or from its base64.
func certificates(variable, text string, r *report) string {
	if decoded, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(text), "")); err == nil {
		text = string(decoded)
	}
	if text = decode.Trim(strings.ReplaceAll(text, "\r\n", "\n")); text == "" {
		return ""
	} else if !x509.NewCertPool().AppendCertsFromPEM([]byte(text)) {
		r.stop(variable, "holds no certificate", "give the text of a PEM file, or what base64 prints for it")
	}
	return text + "\n"
}

func (c *Cluster) validateAuthorization(r *report) {
	variable, types := "authorization_modes", splitCommas(c.AuthorizationModes)
	if c.AuthorizationModes = types; types == nil || slices.Equal(types, []string{"Node", "RBAC"}) {
		c.AuthorizationModes, types = nil, []string{"Node", "RBAC"}
	}
	if c.AuthorizationFile {
		if c.Authorizers == nil {
			c.Authorizers = []map[string]any{{"type": "Node", "name": "node"}, {"type": "RBAC", "name": "rbac"}}
		}
		variable, types = "kube_apiserver_authorization_config_authorizers", nil
		for _, authorizer := range c.Authorizers {
			kind, _ := authorizer["type"].(string)
			types = append(types, kind)
		}
	}
	unknown := slices.IndexFunc(types, func(kind string) bool {
		return !slices.Contains([]string{"Node", "RBAC", "Webhook", "ABAC", "AlwaysDeny"}, kind)
	})
	switch webhook := slices.Contains(types, "Webhook"); {
	case unknown >= 0:
		r.stop(variable, "has "+decode.Show(types[unknown], false), "use Node, RBAC and Webhook")
	case !slices.Contains(types, "Node") || !slices.Contains(types, "RBAC"):
		r.stop(variable, "lacks Node or RBAC, without which the cluster's own components have no rights", "list both")
	case c.AccessWebhook && !webhook:
		r.stop(variable, "lacks Webhook, so kube_webhook_authorization would have no effect", "add it")
	case c.AccessWebhook && c.AccessWebhookURL == "" && !r.refused("kube_webhook_authorization_url"):
		r.stop("kube_webhook_authorization_url", "is unset, but kube_webhook_authorization is on", "give the webhook's address")
	case webhook && !c.AccessWebhook && !c.AuthorizationFile && c.APIServerExtraArgs["authorization-webhook-config-file"] == "":
		r.stop(variable, "has Webhook, but no webhook is named", "set kube_webhook_authorization and kube_webhook_authorization_url")
	}
	c.stopIfOverridden(c.AuthorizationFile, "kube_apiserver_use_authorization_config_file", r, "authorization-config", "authorization-mode")
}

// stopIfOverridden keeps one of the operator's flags from undoing, unseen, what a variable asks for.
func (c *Cluster) stopIfOverridden(asked bool, variable string, r *report, flags ...string) {
	for _, flag := range flags {
		if _, given := c.APIServerExtraArgs[flag]; given && asked {
			r.stop(variable, "would be undone by "+flag+" in kube_kubeadm_apiserver_extra_args", "remove one of them")
		}
	}
}
