// Package records declares what the modules of one run pass to each other. A record is known by its Go type. It stays
// in Ansible's private directory on the controller and is never shown, so it may hold secrets.
package records

import (
	"pinion/pkg/addon"
	"pinion/pkg/config/live"
	"pinion/pkg/config/settings"
	"pinion/pkg/cpu/latency"
	"pinion/pkg/kubernetes/backup"
	"pinion/pkg/kubernetes/kubeadm"
	"pinion/pkg/lifecycle/facts"
	"pinion/pkg/lifecycle/plan"
	"pinion/pkg/network/multusnode"
)

var declared = []record{
	ofRun[settings.Run]("settings"),
	ofRun[settings.Cluster]("cluster_settings"),
	ofRun[addon.LocalFiles]("addon_files"),
	ofRun[Additions]("additions"),
	ofRun[plan.Request]("request"),
	ofRun[plan.Cluster]("cluster"),
	ofRun[plan.Plan]("plan"),
	ofRun[plan.Brief]("brief"),
	ofRun[UnprovenHosts]("unproven"),
	ofRun[LookupNodes]("lookups"),
	ofRun[UnfinishedHosts]("unfinished"),
	ofRun[kubeadm.JoinCredentials]("join_credentials"),
	ofRun[AdminKubeconfig]("kubeconfig"),
	ofRun[multusnode.Survey]("multus"),
	ofRun[backup.Backup]("backup"),
	ofRun[backup.Point]("restored"),
	ofRun[kubeadm.SecretKey]("secret_key"),
	ofRun[ClusterDifferences]("differences"),
	ofRun[ClusterChanges]("changes"),

	ofHost[settings.Host]("settings"),
	ofHost[facts.Facts]("facts"),
	ofHost[plan.Orders]("orders"),
	ofHost[facts.Status]("status"),
	ofHost[kubeadm.Keys]("keys"),
	ofHost[multusnode.Report]("multus"),
	ofHost[StartingBackup]("backup"),
	ofHost[SeenRevision]("revision"),
	ofHost[ExpiredCertificate]("expired"),
	ofHost[SignedCertificate]("certificate"),
	ofHost[KeyUse]("key_use"),
	ofHost[live.Differences]("differences"),
	ofHost[latency.Result]("latency"),
	ofHost[HostChanges]("changes"),
}

// HostChanges and ClusterChanges are the titles of all that modules would change. The action plugin keeps them in check mode.
type (
	HostChanges    []string
	ClusterChanges []string
)

// UnprovenHosts need the steps after Multus's rollout, and UnfinishedHosts are to fail after the summary. Plays aim at both.
type (
	UnprovenHosts   []string
	UnfinishedHosts []string
)

// Additions are what Ansible's own copy of the inventory lacks.
type Additions []settings.Addition

// LookupNodes must get an answer from the cluster's DNS before they are uncordoned.
type LookupNodes []string

// AdminKubeconfig is the administrator's, with a server address that works from outside the cluster.
type AdminKubeconfig []byte

// StartingBackup is the backup on which one host starts a cluster anew. No other host is sent its keys.
type StartingBackup backup.Backup

// SeenRevision is the highest that a member of etcd had before a restore.
type SeenRevision int64

// ExpiredCertificate is the client certificate of a kubelet that cannot renew it.
type ExpiredCertificate struct {
	Node string `json:"node"`
	PEM  []byte `json:"pem"`
}

// SignedCertificate takes the place of an ExpiredCertificate.
type SignedCertificate []byte

// KeyUse says that an API server can read with the run's key. Writes names the one that it has gone on to write with.
type KeyUse struct {
	Writes string `json:"writes"`
}

// ClusterDifferences are those of the default network, DNS and the add-ons.
type ClusterDifferences struct {
	Found live.Differences `json:"found"`
}
