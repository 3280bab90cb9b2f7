package backup

import (
	"pinion/pkg/base/problem"
	"pinion/pkg/config/catalog"
	"pinion/pkg/config/settings"
	"pinion/pkg/kubernetes/kubeadm"
)

// Misfits lists the settings under which a new control plane could not carry the backup's cluster on.
func (b Backup) Misfits(s settings.Host) problem.List {
	var problems problem.List
	wanted, built := s.Fixed(), settings.FixedIn(b.Contents.Config)
	for _, v := range settings.Variables() {
		if saved := built[v.Name]; saved != "" && saved != wanted[v.Name] {
			problems.Add(v.Name, "set it to "+saved, "is %s, but the backup's cluster has %s", wanted[v.Name], saved)
		}
	}
	// A backup from just before an upgrade is one minor version behind. A mere default must not make that step.
	if saved := b.Contents.KubeVersion(); saved != "" {
		if step := catalog.Minor(s.KubeVersion) - catalog.Minor(saved); step < 0 || step > 1 || step == 1 && !s.IsSet("kube_version") {
			problems.Add("kube_version", "set it to "+saved, "is %s, but the backup's cluster ran Kubernetes %s", s.KubeVersion, saved)
		}
	}
	if b.Contents.Encrypted() && kubeadm.WantedEncryptionPath(s) == "" {
		problems.Add("kube_encrypt_secret_data", "set it to true", "is off, but the backup's Secrets are encrypted")
	}
	return problems.On(s.Name)
}
