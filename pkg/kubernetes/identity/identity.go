// Package identity tells from certificates alone which cluster a file belongs to, and which Node a host is.
// It needs no API server, and works on what any installer left.
package identity

import (
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"strings"

	"gopkg.in/yaml.v3"
)

// ClusterID names a cluster by its CA's public key, which outlasts a renewal of the CA's certificate.
// It is empty when ca holds no certificate.
func ClusterID(ca []byte) string {
	certificate := FirstCertificate(ca)
	if certificate == nil {
		return ""
	}
	sum := sha256.Sum256(certificate.RawSubjectPublicKeyInfo)
	return fmt.Sprintf("ca-%x", sum[:6])
}

// FirstCertificate returns the first one in PEM text, or nil.
func FirstCertificate(text []byte) *x509.Certificate {
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		if certificate, err := x509.ParseCertificate(block.Bytes); err == nil {
			return certificate
		}
	}
	return nil
}

// Kubeconfig is what a kubeconfig says of its cluster and its user. A field is empty where the file does not tell.
type Kubeconfig struct {
	Server    string
	ClusterID string
	// Node is the Node whose credentials the file has.
	Node string
}

// ReadKubeconfig reads a kubeconfig of one cluster. readFile fetches the certificates that it names by path.
func ReadKubeconfig(text []byte, readFile func(string) ([]byte, error)) (k Kubeconfig) {
	var config struct {
		Clusters []struct{ Cluster map[string]any }
		Users    []struct{ User map[string]any }
	}
	if yaml.Unmarshal(text, &config) != nil || len(config.Clusters) != 1 {
		return k
	}
	certificate := func(section map[string]any, key string) []byte {
		if inline, _ := section[key+"-data"].(string); inline != "" {
			data, _ := base64.StdEncoding.DecodeString(inline)
			return data
		}
		path, _ := section[key].(string)
		data, _ := readFile(path)
		return data
	}
	cluster := config.Clusters[0].Cluster
	k.Server, _ = cluster["server"].(string)
	k.ClusterID = ClusterID(certificate(cluster, "certificate-authority"))
	for _, user := range config.Users {
		if client := FirstCertificate(certificate(user.User, "client-certificate")); client != nil {
			if node, isNode := strings.CutPrefix(client.Subject.CommonName, "system:node:"); isNode {
				k.Node = node
			}
		}
	}
	return k
}
