// Package records declares what the modules of one run pass to each other. A record is known by its Go type. It stays
// in Ansible's private directory on the controller and is never shown, so it may hold secrets.
package records

import (
	"reflect"

	"pinion/pkg/config/settings"
	"pinion/pkg/kubernetes/backup"
	"pinion/pkg/kubernetes/kubeadm"
	"pinion/pkg/lifecycle/facts"
	"pinion/pkg/lifecycle/plan"
	"pinion/pkg/network/multusnode"
)

var declared = []record{
	ofRun[settings.Run]("settings"),
	ofRun[settings.Cluster]("cluster_settings"),
	ofRun[plan.Request]("request"),
	ofRun[plan.Cluster]("cluster"),
	ofRun[plan.Plan]("plan"),
	ofRun[kubeadm.JoinCredentials]("join_credentials"),
	ofRun[AdminKubeconfig]("kubeconfig"),
	ofRun[multusnode.Survey]("multus"),
	ofRun[backup.Backup]("backup"),
	ofRun[backup.Point]("restored"),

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
}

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

type record struct {
	of          reflect.Type
	scope, name string
}

// ofRun declares a record of which a run has one, and ofHost one of which each host has its own.
func ofRun[T any](name string) record  { return record{reflect.TypeFor[T](), "run", name} }
func ofHost[T any](name string) record { return record{reflect.TypeFor[T](), "host", name} }

// Key returns the name by which the action plugin knows the record of a type, or "" if none is declared.
// For a host's record T, host/NAME is that of the task's host, and map[string]T is all/NAME: several hosts' by name.
func Key(t reflect.Type) string {
	several := t.Kind() == reflect.Map && t.Name() == ""
	if several {
		t = t.Elem()
	}
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	for _, r := range declared {
		switch {
		case r.of == t && !several:
			return r.scope + "/" + r.name
		case r.of == t && r.scope == "host":
			return "all/" + r.name
		}
	}
	return ""
}
