package plan

import (
	"fmt"
	"strings"
	"testing"

	"pinion/pkg/base/problem"
	"pinion/pkg/config/settings"
	"pinion/pkg/kubernetes/kubeadm"
	"pinion/pkg/lifecycle/facts"
)

// encrypted asks for encryption. The control planes write with keys, and the first of those is on record.
func encrypted(action, recorded string, keys ...string) *world {
	w := newWorld(action, "cp1 cp2 w1", "").set(func(s *settings.Host) { s.KubeEncryptSecretData = true })
	w.Cluster.SecretsKey = recorded
	for i, key := range keys {
		w.fact(fmt.Sprint("cp", i+1), func(f *facts.Facts) { f.WritingKey, f.Encrypts = key, key != kubeadm.PlainText })
	}
	return w
}

func TestSecretsAreWrittenAnewUntilAllHaveOneKey(t *testing.T) {
	const a, b, plain = "secretbox:a", "secretbox:b", kubeadm.PlainText
	for name, c := range map[string]struct {
		w    *world
		want string
	}{
		"done":                  {encrypted(Install, a, a, a), "[] false"},
		"turned on":             {encrypted(Install, "", plain, plain), "[cp1 cp2] true"},
		"turned on in a part":   {encrypted(Install, "", plain, plain).limit("cp1"), "[] false warned"},
		"turned on by a reboot": {encrypted(Reboot, "", plain, plain), "[] false warned"},
		"killed between two":    {encrypted(Install, a, b, a), "[cp1 cp2] true"},
		"killed before Secrets": {encrypted(Install, a, b, b), "[cp1 cp2] false"},
		"the last release's":    {encrypted(Upgrade, "", a, a), "[cp1 cp2] false"},
		"rotated":               {encrypted(Rotate, a, a, a), "[cp1 cp2] true"},
		"killed in a restart":   {encrypted(Rotate, a, a, a).fact("cp2", func(f *facts.Facts) { f.APIFault = "refused" }), "[cp2 cp1] true"},
		"on its way to a KMS":   {encrypted(Install, a, "kms:v", a), "[] false"},
		"new":                   {newWorld(Install, "", "cp1 w1").set(func(s *settings.Host) { s.KubeEncryptSecretData = true }), "[cp1] false"},
	} {
		out := accept(t, c.w)
		got := fmt.Sprint(out.Plan.EncryptionHosts, out.Plan.NewKey)
		if strings.Contains(fmt.Sprint(out.Warnings), "until cluster.yml has run") {
			got += " warned"
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
	refused(t, encrypted(Rotate, a, a, a).limit("cp1"), "cp2: kube_control_plane: every API server must get the new key")
	refused(t, encrypted(Rotate, a, a, a).down("cp2"), "cp2: kube_control_plane")
	refused(t, encrypted(Rotate, "", a, plain), "has no key to replace")
	refused(t, encrypted(Rotate, "", a, "kms:v"), "is not as Pinion wrote it")
	refused(t, encrypted(Install, a, a, a).set(func(s *settings.Host) { s.KubeEncryptSecretData = false }), "set it back")
	refused(t, encrypted(Install, "", plain, plain).set(func(s *settings.Host) { s.APIServerExtraArgs = map[string]string{kubeadm.EncryptionFlag: "/mine"} }),
		"would write what the others cannot read")
}

func TestCertificatesRenewThemselvesInANewClusterAndAnOldOneStaysAsItIs(t *testing.T) {
	renewing := func(w *world) *world { return w.fact("cp1", func(f *facts.Facts) { f.Renews = true }) }
	for w, want := range map[*world]bool{
		newWorld(Install, "", "cp1 cp2"): true, newWorld(Install, "cp1", "cp2"): false, renewing(newWorld(Scale, "cp1", "cp2")): true,
		renewing(newWorld(Install, "cp1 cp2", "")).set(func(s *settings.Host) { s.Explicit = []string{"auto_renew_certificates"} }): false,
	} {
		if got := accept(t, w).Settings["cp2"].RenewCertificates; got != want {
			t.Errorf("%s with the Nodes %v: got %v", w.Action, w.Cluster.Nodes, got)
		}
	}
}

func TestTheAPIServersCheckKubeletsOnlyOnceARunHasThemAll(t *testing.T) {
	serving := func() *world {
		w := newWorld(Install, "cp1 w1", "").set(func(s *settings.Host) { s.ServingCertificates, s.RemoveAnonymousAccess = true, true })
		return w.fact("cp1", func(f *facts.Facts) { f.Tuned = true })
	}
	refused(t, serving().limit("cp1"), "w1: kubelet_rotate_server_certificates")
	already := serving().limit("cp1").down("w1")
	already.Cluster.APIServerFlags = map[string]map[string]string{"cp1": {kubeadm.KubeletCAFlag: kubeadm.CAFile}}
	plan := accept(t, already).Plan
	// The Node's own word on its address does not count.
	equal(t, plan.Kubelets, map[string]string{"cp1": "192.0.2.1", "w1": ""})
	equal(t, plan.ClosingHosts, []string{"cp1"})
}

func TestAKubeletsFirewallListsEveryNode(t *testing.T) {
	out := accept(t, newWorld(Scale, "cp1 w1", "w2").down("w1").set(func(s *settings.Host) { s.KubeletFirewall = true }).
		fact("cp1", func(f *facts.Facts) { f.Tuned = true }))
	equal(t, out.Orders["w2"].KubeletPeers, []string{"192.0.2.1", "192.0.2.2", "192.0.2.3"})
	if got := fmt.Sprint(out.Warnings); !strings.Contains(got, "the kubelets of cp1, w1 may turn the new nodes away") {
		t.Errorf("got %s", got)
	}
}

func TestAKubeletWithItsOwnListStillReachesTheAPIServers(t *testing.T) {
	out := accept(t, newWorld(Install, "", "cp1 w1 w2").set(func(s *settings.Host) {
		s.KubeletFirewall, s.KubeletSecureAddresses, s.LoadBalancerAPIServer = true, []string{"localhost"}, &settings.LoadBalancer{Address: "192.0.2.100"}
	}))
	equal(t, out.Orders["w2"].KubeletPeers, []string{"192.0.2.1", "192.0.2.100"})
}

func TestAnAdoptedClusterIsToldThatNoTimerRenewsItsCertificates(t *testing.T) {
	out := accept(t, newWorld(Install, "cp1 w1", "").fact("cp1", func(f *facts.Facts) { f.Built = false }).set(func(s *settings.Host) {
		s.RenewCertificates, s.AdoptOnly = true, problem.List{{Variable: "kubelet_rotate_server_certificates", Message: "hosts must agree"}}
	}))
	if got := fmt.Sprint(out.Warnings); !strings.Contains(got, "auto_renew_certificates: Pinion adds no timer") {
		t.Errorf("got %s", got)
	}
}
