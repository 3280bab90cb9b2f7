package apiserver

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"pinion/pkg/base/decode"
	"pinion/pkg/base/ordered"
	"pinion/pkg/base/tree"
	"pinion/pkg/config/settings"
)

const configGroup = "apiserver.config.k8s.io/"

// healthChecks are asked by kubelet and by load balancers, which have no credentials.
var healthChecks = []string{"/healthz", "/livez", "/readyz"}

func (s Setup) authenticate(a settings.Access) {
	if a.TokenWebhook {
		s.set("authentication-token-webhook-config-file", s.addWebhook("token-webhook", a.TokenWebhookURL,
			document{"certificate-authority-data": []byte(a.TokenWebhookCA), "insecure-skip-tls-verify": a.TokenWebhookInsecure}))
	}
	switch {
	case a.HasAuthenticationFile():
		s.set("authentication-config", s.addDocument("authentication", document{
			"apiVersion": configGroup + cmp.Or(a.AuthenticationVersion, "v1beta1"), "kind": "AuthenticationConfiguration",
			"jwt": issuers(a), "anonymous": anonymous(a),
		}))
	case a.OIDC:
		if a.OIDCCA != "" {
			a.OIDCCAFile = s.addFile("oidc-ca.crt", []byte(a.OIDCCA))
		}
		for flag, value := range map[string]string{"issuer-url": a.OIDCURL, "client-id": a.OIDCClientID, "ca-file": a.OIDCCAFile,
			"username-claim": a.OIDCUsernameClaim, "username-prefix": a.OIDCUsernamePrefix, "groups-claim": a.OIDCGroupsClaim, "groups-prefix": a.OIDCGroupsPrefix} {
			s.set("oidc-"+flag, value)
		}
	}
}

func anonymous(a settings.Access) document {
	if !a.LimitsAnonymous() {
		return document{"enabled": true}
	}
	var paths []string
	if given := a.AuthenticationAnonymous; a.AuthenticationFile && given != nil && given.Enabled {
		for _, condition := range given.Conditions {
			paths = append(paths, condition.Path)
		}
	}
	var conditions []document
	for _, path := range ordered.Unique(healthChecks, paths) {
		conditions = append(conditions, document{"path": path})
	}
	return document{"enabled": true, "conditions": conditions}
}

// issuers adds that of kube_oidc_auth, with the names that the API server's flags would give its users.
func issuers(a settings.Access) (list []document) {
	if list = []document{}; a.AuthenticationFile {
		list = append(list, a.AuthenticationJWT...)
	}
	if !a.OIDC || slices.ContainsFunc(list, func(given document) bool { return tree.At(given, "issuer", "url") == a.OIDCURL }) {
		return list
	}
	claim, prefix := cmp.Or(a.OIDCUsernameClaim, "sub"), a.OIDCUsernamePrefix
	if prefix == "-" {
		prefix = ""
	} else if prefix == "" && claim != "email" {
		prefix = a.OIDCURL + "#"
	}
	mappings := document{"username": document{"claim": claim, "prefix": prefix}}
	if a.OIDCGroupsClaim != "" {
		mappings["groups"] = document{"claim": a.OIDCGroupsClaim, "prefix": a.OIDCGroupsPrefix}
	}
	return append(list, document{"claimMappings": mappings,
		"issuer": document{"url": a.OIDCURL, "audiences": []string{a.OIDCClientID}, "certificateAuthority": a.OIDCCA}})
}

// kubesprayWebhook is where Kubespray keeps the file of kube_webhook_authorization, and so what its users' authorizers name.
const kubesprayWebhook = "/etc/kubernetes/webhook-authorization-config.yaml"

func (s Setup) authorize(a settings.Access) {
	webhook := ""
	if a.AccessWebhook {
		webhook = s.addWebhook("access-webhook", a.AccessWebhookURL, document{"insecure-skip-tls-verify": a.AccessWebhookInsecure})
	}
	if !a.AuthorizationFile {
		s.set("authorization-mode", strings.Join(a.AuthorizationModes, ","))
		s.set("authorization-webhook-config-file", webhook)
		return
	}
	var authorizers []document
	text, _ := json.Marshal(a.Authorizers) // The settings' own maps stay as they are.
	_ = decode.JSON(text, &authorizers)
	for _, authorizer := range authorizers {
		if key := []string{"webhook", "connectionInfo", "kubeConfigFile"}; webhook != "" && tree.At(authorizer, key...) == kubesprayWebhook {
			tree.Put(authorizer, key, webhook)
		}
	}
	s.set("authorization-config", s.addDocument("authorization", document{
		"apiVersion": configGroup + cmp.Or(a.AuthorizationVersion, "v1"), "kind": "AuthorizationConfiguration", "authorizers": authorizers}))
}
