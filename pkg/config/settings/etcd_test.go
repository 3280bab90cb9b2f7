package settings

import (
	"strings"
	"testing"
)

func TestTheGroupsDecideWhichEtcdANewClusterGets(t *testing.T) {
	for _, c := range []struct {
		group, all string
		separate   bool
	}{
		{"", "", false}, {"cp1 cp2 cp3", "etcd_deployment_type: host", false}, {"cp1", "etcd_deployment_type: kubeadm", false},
		{"cp1", "", true}, {"cp1 cp2 w1", "", true}, {"e1", "etcd_deployment_type: kubeadm", true},
	} {
		in := input(t, c.all, "")
		in.Hosts["cp2"], in.Hosts["cp3"], in.Hosts["e1"] = in.Hosts["cp1"], in.Hosts["cp1"], in.Hosts["cp1"]
		in.Groups[groupControlPlane], in.Groups[groupEtcd] = []string{"cp1", "cp2", "cp3"}, strings.Fields(c.group)
		if got := accepted(t, in).Hosts["w1"].SeparateEtcd; got != c.separate {
			t.Errorf("the group %q with %q gives %t", c.group, c.all, got)
		}
	}
}

func TestAHostOfEtcdTakesWhatItLacksFromTheFirstControlPlane(t *testing.T) {
	in := input(t, "{files_repo: 'http://mirror.example', backup_schedule: daily, etcd_version: 3.6.14}", "")
	in.Groups[groupEtcd], in.Hosts["e1"] = []string{"e1"}, input(t, "{ip: 192.0.2.21, backup_keep: 3, etcd_data_dir: /srv/etcd}", "").Hosts["cp1"]
	loaded := accepted(t, in)
	if h := loaded.Hosts["e1"]; !h.EtcdOnly() || h.IP != "192.0.2.21" || h.FilesRepo != "http://mirror.example" || h.BackupSchedule != "daily" ||
		*h.BackupKeep != 3 || h.EtcdVersion != "3.6.14" || h.EtcdDataDir != "/srv/etcd" || len(loaded.Warnings) > 0 {
		t.Errorf("it has %+v, with %q", h, loaded.Warnings)
	}
}

func TestKubespraysOwnSourceOfEtcdStopsNoAdoption(t *testing.T) {
	loaded := accepted(t, input(t, "{etcd_download_url: 'file:///root/etcd.tgz', etcd_binary_checksum: 'md5:00', etcd_version: v3.5.22}", ""))
	if got := loaded.Hosts["cp1"].AdoptOnly; len(got) != 2 {
		t.Errorf("a build is stopped by %v", got)
	}
}
