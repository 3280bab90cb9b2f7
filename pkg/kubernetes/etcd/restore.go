package etcd

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"pinion/pkg/base/problem"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/backup"
	"pinion/pkg/kubernetes/etcd/etcdclient"
	"pinion/pkg/kubernetes/etcd/member"
	"pinion/pkg/kubernetes/kubeadm"
	"pinion/pkg/kubernetes/staticpod"
)

// defaultQuota is etcd's, without --quota-backend-bytes.
const defaultQuota = 2 << 30

// Restore is the part of one control plane or host of etcd in a restore. Every one ends a step before any begins the next.
// It goes by the host's manifests, and by the settings only where there are none yet.
type Restore struct {
	Host     *host.Host
	Settings settings.Host
	// Endpoint is the engine's, and Peers maps every member's name to its peer URL.
	Endpoint string
	Peers    map[string]string
	// Servers are the client URLs of an etcd that runs as a service. Member is this host's part of that, if it has one.
	Servers []string
	Member  *member.Member
	Backup  backup.Backup
	// Revision is the one that every member starts at.
	Revision int64
}

func (r Restore) dataDir() string {
	return cmp.Or(staticpod.ReadEvenIfStopped(r.Host, staticpod.Etcd).HostPath("data-dir"), r.Settings.EtcdDataDir)
}

// HoldsData is false for a control plane whose etcd is on other hosts.
func (r Restore) HoldsData() bool { return r.Servers == nil || r.Member != nil }

func (r Restore) workDir() string { return r.dataDir() + "/pinion-restore" }

// Check returns what would keep this host from running on the backup, and changes nothing. The plan has compared the CAs.
func (r Restore) Check() error {
	var problems problem.List
	if _, _, err := r.missingKeys(); err != nil {
		problems.Add("backup_file", "choose a later backup, or give the API server that key", "%v", err)
	}
	if !r.HoldsData() {
		return problems.On(r.Settings.Name).Err()
	}
	size := r.Backup.Contents.Size
	quota := int64(r.Settings.EtcdQuotaBackendBytes)
	if r.Member != nil {
		problems = append(problems, member.Check(r.Host, r.Settings)...)
		quota = cmp.Or(quota, member.Quota(r.Host))
	}
	if pod := staticpod.ReadEvenIfStopped(r.Host, staticpod.Etcd); pod.Exists() {
		quota, _ = strconv.ParseInt(pod.Flags()["quota-backend-bytes"], 10, 64) // Without the flag it is the default.
	}
	if quota = cmp.Or(quota, defaultQuota); quota > 0 && size > quota {
		problems.Add("etcd_quota_backend_bytes", "raise it, and run cluster.yml",
			"the snapshot has %d MiB, and etcd takes no writes above %d MiB", size>>20, quota>>20)
	}
	// The snapshot lies beside etcdutl's copy of it, and before that beside the upload, which is no larger.
	for dir, need := range map[string]int64{r.dataDir(): 2 * size, Upload: size} {
		if free, err := r.Host.Room(dir); err == nil && free+r.leftOver() < need+reserve {
			problems.Add("", "make room there; "+r.dataDir()+"/member.* is what earlier restores set aside",
				"%s has %d MiB free, and the restore needs %d MiB", dir, free>>20, (need+reserve)>>20)
		}
	}
	return problems.On(r.Settings.Name).Err()
}

// leftOver is the size of the large files of this or an interrupted restore, which Stage frees.
func (r Restore) leftOver() (size int64) {
	for _, path := range []string{Upload, r.workDir() + "/snapshot.db", r.workDir() + "/data/member/snap/db"} {
		if info, err := os.Stat(r.Host.Path(path)); err == nil {
			size += info.Size()
		}
	}
	return size
}

// missingKeys returns the API server's EncryptionConfiguration, and the backup's keys that it lacks, as after a rotation.
// It is an error if the backup's own configuration cannot take its place.
func (r Restore) missingKeys() (path string, missing []string, err error) {
	server := staticpod.ReadEvenIfStopped(r.Host, staticpod.APIServer)
	if !server.Exists() && r.Member != nil {
		return "", nil, nil
	}
	if path = server.HostPath(kubeadm.EncryptionFlag); !server.Exists() {
		path = kubeadm.WantedEncryptionPath(r.Settings)
	}
	var config []byte
	if path != "" {
		if config, err = r.Host.ReadOptional(path); err != nil {
			return path, nil, err
		}
	}
	missing, err = r.Backup.KeysMissingFrom(config)
	switch replaceable := path != "" && r.Backup.Keys[kubeadm.EncryptionKey] != nil; {
	case err != nil && replaceable:
		return path, []string{"any"}, nil
	case err != nil:
		return path, nil, fmt.Errorf("%s: %w", path, err)
	case len(missing) > 0 && !replaceable:
		return path, nil, fmt.Errorf("the API server could not read the backup's Secrets without the provider %s", strings.Join(missing, ", "))
	}
	return path, missing, nil
}

// Stop takes the control plane's static pods away, and stops a member that is a service.
func (r Restore) Stop() error {
	h := r.Host.As(staticpod.RestoreOwner)
	if r.Member != nil {
		if err := member.StopForRestore(h); err != nil || !r.Settings.ControlPlane {
			return err
		}
	}
	for _, name := range staticpod.Components {
		if _, err := h.Displace(staticpod.Path(name)); err != nil {
			return err
		}
	}
	return staticpod.AwaitGone(h, r.Endpoint, staticpod.Components...)
}

// Start puts the staged data in place, keeps the old as member.TIME, and brings the static pods back.
func (r Restore) Start() error {
	h, suffix := r.Host.As(staticpod.RestoreOwner), "."+time.Now().UTC().Format(timeLayout)
	path, missing, err := r.missingKeys()
	if err != nil {
		return err
	}
	if len(missing) > 0 {
		h.Log.Warn("%s lacked a key that the backup needs, so the backup's own takes its place. The old one stays beside it.", path)
		if err := kubeadm.ReplaceEncryption(h, path, suffix, r.Backup.Keys[kubeadm.EncryptionKey]); err != nil {
			return err
		}
	}
	if r.HoldsData() {
		if err := r.ReplaceData(); err != nil {
			return err
		}
	}
	if _, err := h.Undo(); err != nil || r.Servers == nil {
		return err
	}
	// The members may be others than those that the API server had.
	if _, err := kubeadm.PointAtEtcd(h, r.Servers); err != nil || r.Member == nil {
		return err
	}
	return r.Member.Found()
}

// ReplaceData is the part of Start that a member's data takes.
func (r Restore) ReplaceData() error {
	h, suffix := r.Host, "."+time.Now().UTC().Format(timeLayout)
	return h.Log.Do("replace etcd's data", func() error {
		present, staged := h.Path(r.dataDir()+"/member"), h.Path(r.workDir()+"/data/member")
		if _, err := os.Stat(staged); err != nil {
			return err
		}
		if err := h.SaveState(revisionState, r.Revision); err != nil {
			return err
		}
		if err := os.Rename(present, present+suffix); err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
		if err := os.Rename(staged, present); err != nil {
			return err
		}
		return os.RemoveAll(h.Path(r.workDir()))
	})
}

// Seed gives the host that starts a cluster the backup's data, as etcd's only member.
func (r Restore) Seed(n kubeadm.Node) error {
	r.Endpoint, r.Peers = n.CRISocket, map[string]string{n.Settings.NodeName(): etcdclient.PeerURL(n.IP)}
	if err := r.Stage(); err != nil {
		return err
	}
	return r.Start()
}
