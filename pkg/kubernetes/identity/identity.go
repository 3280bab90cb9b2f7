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
	var file KubeconfigFile
	if yaml.Unmarshal(text, &file) != nil || len(file.Clusters) != 1 {
		return k
	}
	cluster := file.Clusters[0].Cluster
	k.Server, _ = cluster["server"].(string)
	k.ClusterID = ClusterID(cluster.PEM("certificate-authority", readFile))
	for _, user := range file.Users {
		if client := FirstCertificate(user.User.PEM("client-certificate", readFile)); client != nil {
			if node, isNode := strings.CutPrefix(client.Subject.CommonName, "system:node:"); isNode {
				k.Node = node
			}
		}
	}
	return k
}

// KubeconfigFile is a whole kubeconfig, which loses nothing when it is read and written again.
type KubeconfigFile struct {
	Clusters []Entry
	Users    []Entry
	Rest     map[string]any `yaml:",inline"`
}

// Entry is one of a kubeconfig's clusters or users.
type Entry struct {
	Name          string
	Cluster, User Fields `yaml:",omitempty"`
}

// Fields are those of a cluster or a user.
type Fields map[string]any

// PEM returns the certificate or key that is embedded under key-data, or else in the file that key names.
// One that cannot be read is empty.
func (f Fields) PEM(key string, readFile func(string) ([]byte, error)) []byte {
	if inline, _ := f[key+"-data"].(string); inline != "" {
		data, _ := base64.StdEncoding.DecodeString(inline)
		return data
	}
	path, _ := f[key].(string)
	data, _ := readFile(path)
	return data
}
