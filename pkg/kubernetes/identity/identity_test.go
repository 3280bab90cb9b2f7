package identity

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"io/fs"
	"math/big"
	"strings"
	"testing"
	"testing/fstest"
)

func certificate(t *testing.T, name string, seed byte, serial int64) []byte {
	t.Helper()
	key := ed25519.NewKeyFromSeed([]byte(strings.Repeat(string(seed), ed25519.SeedSize)))
	template := &x509.Certificate{SerialNumber: big.NewInt(serial), Subject: pkix.Name{CommonName: name}}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		t.Fatal(err)
	}
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
}

func TestAClusterKeepsItsIDWhenItsCAIsRenewed(t *testing.T) {
	first, renewed, other := ClusterID(certificate(t, "kubernetes", 'a', 1)), ClusterID(certificate(t, "kubernetes", 'a', 2)), ClusterID(certificate(t, "kubernetes", 'b', 1))
	if len(first) != len("ca-0123456789ab") || first != renewed || first == other || ClusterID([]byte("no certificate")) != "" {
		t.Errorf("the IDs are %q, %q after a renewal, and %q for another key", first, renewed, other)
	}
}

func TestReadKubeconfig(t *testing.T) {
	ca := certificate(t, "kubernetes", 'a', 1)
	files := fstest.MapFS{"ca.crt": {Data: ca}, "client.pem": {Data: certificate(t, "system:node:w1", 'c', 1)}}
	inline := "{cluster: {server: 'https://cp1:6443', certificate-authority-data: " + base64.StdEncoding.EncodeToString(ca) + "}}"
	for text, want := range map[string]Kubeconfig{
		"clusters: [" + inline + "]\nusers: [{user: {client-certificate: client.pem}}]": {"https://cp1:6443", ClusterID(ca), "w1"},
		"clusters: [" + inline + "]\nusers: [{user: {client-certificate: ca.crt}}]":     {"https://cp1:6443", ClusterID(ca), ""},
		"clusters: [{cluster: {certificate-authority: ca.crt}}]":                        {ClusterID: ClusterID(ca)},
		"clusters: [" + inline + ", " + inline + "]":                                    {},
		"{": {},
	} {
		if got := ReadKubeconfig([]byte(text), func(path string) ([]byte, error) { return fs.ReadFile(files, path) }); got != want {
			t.Errorf("%s\ngave %+v, want %+v", text, got, want)
		}
	}
}
