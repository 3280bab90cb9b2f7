package clusterops

import (
	"context"
	"crypto/rand"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/kubernetes/kubeadm"
)

const tokenLabel = "pinion.io/join-token"

// NewJoinToken makes a join token that lasts for ttl. The run deletes it sooner, with DropJoinTokens.
func NewJoinToken(ctx context.Context, c *apiclient.Client, server string, ttl time.Duration) (kubeadm.JoinCredentials, error) {
	random := strings.ToLower(rand.Text())
	id, secret := random[:6], random[6:22]
	err := c.Log.Do("create a join token", func() error {
		_, err := c.CoreV1().Secrets(metav1.NamespaceSystem).Create(ctx, &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Name: "bootstrap-token-" + id, Labels: map[string]string{tokenLabel: "true"}},
			Type:       corev1.SecretTypeBootstrapToken,
			StringData: map[string]string{"token-id": id, "token-secret": secret, "expiration": time.Now().Add(ttl).UTC().Format(time.RFC3339),
				"usage-bootstrap-authentication": "true", "auth-extra-groups": "system:bootstrappers:kubeadm:default-node-token"},
		}, metav1.CreateOptions{})
		if apierrors.IsAlreadyExists(err) {
			return nil // The request was repeated.
		}
		return err
	})
	return kubeadm.JoinCredentials{Server: server, CA: c.Config.CAData, Token: id + "." + secret}, err
}

// DropJoinTokens deletes Pinion's join tokens, those of interrupted runs too.
func DropJoinTokens(ctx context.Context, c *apiclient.Client) error {
	secrets, selected := c.CoreV1().Secrets(metav1.NamespaceSystem), metav1.ListOptions{LabelSelector: tokenLabel}
	list, err := secrets.List(ctx, selected)
	if err != nil || len(list.Items) == 0 || c.Log.Check {
		return err
	}
	return secrets.DeleteCollection(ctx, metav1.DeleteOptions{}, selected)
}

// Answers reports whether the cluster's API server is at an address.
func Answers(ctx context.Context, c *apiclient.Client, server string) bool {
	config := rest.CopyConfig(c.Config)
	config.Host, config.WrapTransport = server, nil
	other, err := apiclient.New(config, c.Log)
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	return err == nil && other.Discovery().RESTClient().Get().AbsPath("/version").Do(ctx).Error() == nil
}

// Kubeconfig returns the client's own credentials as a kubeconfig for another server address.
func Kubeconfig(c *apiclient.Client, name, server string) ([]byte, error) {
	user := "admin-" + name
	return clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: server, CertificateAuthorityData: c.Config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{user: {ClientCertificateData: c.Config.CertData, ClientKeyData: c.Config.KeyData}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: user}},
		CurrentContext: name,
	})
}
