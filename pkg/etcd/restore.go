package etcd

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"pinion/pkg/engine"
	"pinion/pkg/host"
	"pinion/pkg/kubeadm"
	"pinion/pkg/kubelet"
	"pinion/pkg/release"
	"pinion/pkg/settings"
	"pinion/pkg/sources"
	"pinion/pkg/wait"
	"pinion/templates"
)

// Restore is one control plane's part in a restore. Every control plane ends a step before any begins the next.
type Restore struct {
	Host     *host.Host
	Settings settings.Host
	// Endpoint is the engine's, and Peers maps every member's name to its address.
	Endpoint string
	Peers    map[string]string
}

func (r Restore) workDir() string { return r.Settings.EtcdDataDir + "/pinion-restore" }

// Stage builds the new member's data beside the old, while the cluster still runs. etcdutl is only in etcd's image,
// so it runs as a static pod, which needs no API server.
func (r Restore) Stage(zipped []byte) error {
	h := r.Host
	return h.Log.Do("unpack the etcd snapshot", func() error {
		unzipped, err := gzip.NewReader(bytes.NewReader(zipped))
		if err != nil {
			return err
		}
		snapshot, err := io.ReadAll(unzipped)
		dir := h.Path(r.workDir())
		if err := errors.Join(err, os.RemoveAll(dir), os.MkdirAll(dir, 0o700), os.WriteFile(dir+"/snapshot.db", snapshot, 0o600)); err != nil {
			return err
		}
		var peers []string
		for _, name := range slices.Sorted(maps.Keys(r.Peers)) {
			peers = append(peers, name+"=https://"+r.Peers[name]+":2380")
		}
		self, name := r.Settings.NodeName(), fmt.Sprintf("etcd-restore-%d", time.Now().Unix())
		pod, err := templates.Render("kubeadm/etcd-restore.yaml", map[string]any{"Name": name, "Dir": r.workDir(),
			"Image": sources.Image(r.Settings, release.EtcdImage, sources.EtcdTag(r.Settings)),
			// Revisions must not go back, or every watcher would keep its newer cache.
			"Command": []string{"etcdutl", "snapshot", "restore", "/work/snapshot.db", "--data-dir=/work/data", "--name=" + self,
				"--initial-cluster=" + strings.Join(peers, ","), "--initial-advertise-peer-urls=https://" + r.Peers[self] + ":2380",
				"--bump-revision=1000000000", "--mark-compacted"}})
		if err != nil {
			return err
		}
		const manifest = kubeadm.ManifestDir + "/pinion-etcd-restore.yaml"
		if _, err := h.As("restore-pod").WriteFile(manifest, pod, 0o600); err != nil {
			return err
		}
		err = h.WithJournal(wait.For(h.Ctx, "etcdutl to restore the snapshot", 10*time.Minute, func(ctx context.Context) error { return r.succeeded(ctx, name) }), kubelet.Unit)
		_, undoErr := h.As("restore-pod").Undo()
		return errors.Join(err, undoErr)
	})
}

func (r Restore) succeeded(ctx context.Context, name string) error {
	containers, err := kubeadm.Containers(ctx, r.Endpoint, name)
	if err != nil || len(containers) == 0 || containers[0].State != cri.ContainerState_CONTAINER_EXITED {
		return errors.Join(err, errors.New("its container has not ended"))
	}
	client, err := engine.Dial(r.Endpoint)
	if err != nil {
		return err
	}
	defer client.Close()
	reply, err := client.ContainerStatus(ctx, &cri.ContainerStatusRequest{ContainerId: containers[0].Id})
	if err == nil && reply.Status.ExitCode != 0 {
		return wait.Fatal(fmt.Errorf("it failed: %s", r.Host.Text(reply.Status.LogPath)))
	}
	return err
}

// Stop takes the control plane's static pods away.
func (r Restore) Stop() error {
	h := r.Host.As("restore")
	for _, name := range kubeadm.Components {
		if _, err := h.Displace(kubeadm.ManifestDir + "/" + name + ".yaml"); err != nil {
			return err
		}
	}
	if h.Log.Check {
		return nil
	}
	return wait.For(h.Ctx, "the control plane to stop", 3*time.Minute, func(ctx context.Context) error {
		for _, name := range kubeadm.Components {
			containers, err := kubeadm.Containers(ctx, r.Endpoint, name)
			if err != nil || slices.ContainsFunc(containers, func(c *cri.Container) bool { return c.State == cri.ContainerState_CONTAINER_RUNNING }) {
				return errors.Join(err, errors.New(name+" still runs"))
			}
		}
		return nil
	})
}

// Start puts the staged data in place, keeps the old as member.TIME, and brings the static pods back.
func (r Restore) Start() error {
	h := r.Host.As("restore")
	err := h.Log.Do("replace etcd's data", func() error {
		member, staged := h.Path(filepath.Join(r.Settings.EtcdDataDir, "member")), h.Path(r.workDir()+"/data/member")
		if _, err := os.Stat(staged); err != nil {
			return err
		}
		if err := os.Rename(member, member+"."+time.Now().UTC().Format("20060102T150405Z")); err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
		if err := os.Rename(staged, member); err != nil {
			return err
		}
		return os.RemoveAll(h.Path(r.workDir()))
	})
	if err == nil {
		_, err = h.Undo()
	}
	return err
}
