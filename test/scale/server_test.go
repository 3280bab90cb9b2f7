//go:build bench

package scale

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/keyutil"

	"pinion/internal/lab/command"
	"pinion/internal/lab/parts"
	"pinion/pkg/base/change"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/test/labtest"
)

// server is a bare API server, which ends with the benchmark.
type server struct {
	*apiclient.Client
	dir, etcd, kubeconfig string
	config                *rest.Config
}

func startServer(b *testing.B) *server {
	set, err := parts.Ensure(b.Context(), parts.Options{Extras: []string{parts.ExtraAPIServer}, Progress: os.Stderr})
	labtest.Must(b, err)
	s := &server{dir: b.TempDir(), etcd: "http://127.0.0.1:" + freePort(b)}
	s.spawn(b, set.Etcd, "--data-dir="+filepath.Join(s.dir, "etcd"), "--listen-client-urls="+s.etcd, "--advertise-client-urls="+s.etcd,
		"--listen-peer-urls=http://127.0.0.1:"+freePort(b), "--unsafe-no-fsync", "--max-request-bytes=16777216")

	key, err := keyutil.MakeEllipticPrivateKeyPEM()
	labtest.Must(b, err)
	token, port, keyFile := rand.Text(), freePort(b), s.write(b, "key.pem", string(key))
	log := s.spawn(b, set.APIServer, "--etcd-servers="+s.etcd, "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--secure-port="+port,
		"--cert-dir="+s.dir, "--token-auth-file="+s.write(b, "tokens.csv", token+",admin,admin,system:masters\n"), "--authorization-mode=RBAC",
		"--service-account-key-file="+keyFile, "--service-account-signing-key-file="+keyFile, "--service-account-issuer=https://127.0.0.1",
		"--service-cluster-ip-range=10.233.0.0/18", "--endpoint-reconciler-type=none", "--disable-admission-plugins=ServiceAccount")
	s.kubeconfig = s.write(b, "kubeconfig", fmt.Sprintf(`apiVersion: v1
kind: Config
current-context: bench
clusters: [{name: bench, cluster: {server: "https://127.0.0.1:%s", certificate-authority: apiserver.crt}}]
users: [{name: bench, user: {token: %q}}]
contexts: [{name: bench, context: {cluster: bench, user: bench}}]
`, port, token))

	labtest.Eventually(b, 5*time.Minute, "the API server", func() (err error) {
		if err = s.connect(b.Context()); err != nil {
			text, _ := os.ReadFile(log) // An empty log says as much.
			err = fmt.Errorf("%w\n%s", err, command.Tail(string(text), 10))
		}
		return err
	})
	return s
}

func (s *server) connect(ctx context.Context) (err error) {
	if s.config, err = clientcmd.BuildConfigFromFlags("", s.kubeconfig); err != nil {
		return err
	}
	s.config.WarningHandler = rest.NoWarnings{}
	if s.Client, err = apiclient.New(s.config, &change.Log{}); err != nil {
		return err
	}
	if err = s.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).Error(); err == nil {
		_, err = s.CoreV1().Namespaces().Get(ctx, metav1.NamespaceDefault, metav1.GetOptions{})
	}
	return err
}

func (s *server) write(b *testing.B, name, text string) string {
	path := filepath.Join(s.dir, name)
	labtest.Must(b, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// spawn returns the path of the program's log.
func (s *server) spawn(b *testing.B, program string, args ...string) string {
	log, err := os.Create(filepath.Join(s.dir, filepath.Base(program)+".log"))
	labtest.Must(b, err)
	cmd := exec.Command(program, args...)
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = log, log, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	labtest.Must(b, cmd.Start())
	b.Cleanup(func() {
		// Its data is thrown away, so how it ends does not matter.
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		_ = log.Close()
	})
	return log.Name()
}

func freePort(b *testing.B) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	labtest.Must(b, err)
	labtest.Must(b, listener.Close())
	return fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
}
