package kubeadm

import (
	"context"
	"maps"
	"slices"
	"strings"
	"testing"

	"pinion/pkg/host"
	"pinion/pkg/host/hosttest"
	"pinion/pkg/kubernetes/staticpod"
)

type vars = map[string]any

func TestHardeningReachesKubeadmsConfig(t *testing.T) {
	requireGolden(t, "init-hardened", nodeWith(t, vars{
		"tls_min_version": "VersionTLS12", "tls_cipher_suites": []string{"TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256", "TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305"},
		"etcd_tls_cipher_suites": "TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256", "kubelet_rotate_server_certificates": true,
		"kube_apiserver_disable_admission_plugins": []string{"Priority"}, "kube_pod_security_use_default": true,
		"kube_oidc_auth": true, "kube_oidc_url": "https://id.example", "kube_oidc_client_id": "k", "kube_oidc_ca_file": "/srv/id.pem",
		"kubeadm_patches": []vars{{"target": "etcd", "patch": vars{"a": "b"}}},
	}).initConfig())
}

func TestPatchesKeepTheirOrderAndGoWithTheInventory(t *testing.T) {
	var many []vars
	for i := range 11 {
		many = append(many, vars{"target": "etcd", "type": "json", "patch": []int{i}})
	}
	h := hosttest.New(t, nil)
	for _, c := range []struct {
		patches []vars
		want    string
	}{{many, `[0][1][2][3][4][5][6][7][8][9][10]{"metadata"`}, {many[:1], `[0]{"metadata"`}, {nil, ""}} {
		if err := writePatches(h, nodeWith(t, vars{"kubeadm_patches": c.patches}).Settings); err != nil {
			t.Fatal(err)
		}
		files, got := hosttest.Files(t, h), ""
		for _, name := range slices.Sorted(maps.Keys(files)) {
			got += files[name]
		}
		if got, _, _ = strings.Cut(got, ":"); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestAChangedPatchReplacesTheManifestAndEtcdKeepsItsMembers(t *testing.T) {
	patched := func(digest, pod string) string {
		return "metadata: {annotations: {" + staticpod.PatchesAnnotation + ": " + digest + "}}\n" + pod
	}
	scheduler := podText("scheduler:v1", staticpod.Scheduler)
	h := hosttest.New(t, map[string]string{staticpod.Path(staticpod.Scheduler): patched("a", scheduler),
		staticpod.Path(staticpod.Etcd): podText("etcd:3", "etcd", "--initial-cluster=cp1=a,cp2=b", "--initial-cluster-state=existing", "--quota-backend-bytes=9")})
	for rendered, drifted := range map[string]bool{patched("a", scheduler): false, patched("b", scheduler): true, scheduler: true} {
		if got := testNode().newManifest(h, staticpod.Scheduler, rendered, nil); (got != "") != drifted {
			t.Errorf("drifted is not %v for:\n%s", drifted, rendered)
		}
	}
	got := staticpod.Parse(testNode().newManifest(h, staticpod.Etcd, patched("a", podText("etcd:3", "etcd", "--initial-cluster=cp1=a", "--mine=1")), nil))
	want := map[string]string{"initial-cluster": "cp1=a,cp2=b", "initial-cluster-state": "existing", "quota-backend-bytes": "9", "mine": "1"}
	if got.Patches != "a" || !maps.Equal(got.Flags(), want) {
		t.Errorf("got %v", got)
	}
}

func TestAFlagMustNameAFileThatItsComponentCanSee(t *testing.T) {
	const api, scheduler = "kube_kubeadm_apiserver_extra_args", "kube_kubeadm_scheduler_extra_args"
	h := hosttest.New(t, map[string]string{"/srv/mine/there": "", PKIDir + "/mine.crt": ""})
	mounted := []vars{{"name": "mine", "hostPath": "/srv/mine", "mountPath": "/mine"}}
	for _, c := range []struct {
		variables vars
		want      string
	}{
		{vars{api: vars{"tracing-config-file": "/srv/mine/there"}}, "tracing-config-file names /srv/mine/there, which kube-apiserver cannot see. Fix: mount its directory with apiserver_extra_volumes"},
		{vars{api: vars{"tracing-config-file": "/mine/gone"}, "apiserver_extra_volumes": mounted}, "the host lacks: /srv/mine/gone"},
		{vars{api: vars{"tracing-config-file": "/mine/there"}, "apiserver_extra_volumes": mounted}, ""},
		{vars{scheduler: vars{"config": "/mine/there"}, "apiserver_extra_volumes": mounted}, "which kube-scheduler cannot see"},
		{vars{scheduler: vars{"client-ca-file": PKIDir + "/mine.crt"}}, "which kube-scheduler cannot see"},
		{vars{api: vars{"oidc-ca-file": PKIDir + "/mine.crt", "service-account-key-file": "/etc/kubernetes/ssl/sa.pub", "audit-log-path": "/tmp/new"}}, ""},
		{vars{api: vars{"oidc-ca-file": PKIDir + "/gone.crt"}}, "the host lacks"},
		{vars{"scheduler_extra_volumes": []vars{{"name": "a", "hostPath": "/gone", "mountPath": "/a", "pathType": "File"}}}, "scheduler_extra_volumes: the host has no /gone"},
		{vars{"kube_oidc_auth": true, "kube_oidc_ca_file": "/gone"}, "kube_oidc_ca_file: the host has no /gone"},
	} {
		got := CheckFiles(h, nodeWith(t, c.variables).Settings)
		if c.want == "" && got != nil || c.want != "" && (len(got) != 1 || !strings.Contains(got.Error(), c.want)) {
			t.Errorf("%v: want %q, got %v", c.variables, c.want, got)
		}
	}
}

func TestAJoiningControlPlaneGetsTheFilesThatTheClustersFlagsName(t *testing.T) {
	files := map[string]string{}
	for _, path := range keyFiles {
		files[path] = "key"
	}
	first, joining := hosttest.New(t, files), hosttest.New(t, nil)
	if err := writeServerFiles(first, nodeWith(t, vars{"kube_pod_security_use_default": true})); err != nil {
		t.Fatal(err)
	}
	keys, err := ReadJoinKeys(first)
	if err == nil {
		err = keys.Write(joining, testNode().Settings)
	}
	if got := hosttest.Files(t, joining); err != nil || len(got) != len(keyFiles)+1 || !maps.Equal(got, hosttest.Files(t, first)) {
		t.Errorf("got %v (%v)", slices.Sorted(maps.Keys(got)), err)
	}
}

func TestAStoredConfigThatNoAPIServerCouldRunOnIsReplacedBeforeAJoin(t *testing.T) {
	const encryption = "{name: " + EncryptionFlag + ", value: /a}"
	for flags, replaced := range map[string]bool{
		encryption: false, "": true, encryption + ", {name: b, value: /etc/kubernetes/pinion/config-1-gone.json}": true,
	} {
		h, got := encrypting(t, noEncryption), false
		h.Exec = func(_ context.Context, c host.Command) (string, error) {
			got = got || slices.Contains(c.Argv, "upload-config")
			return "apiServer: {extraArgs: [" + flags + "]}", nil
		}
		if err := PrepareForJoins(h); err != nil || got != replaced {
			t.Errorf("%s: replaced is %v (%v)", flags, got, err)
		}
	}
}
