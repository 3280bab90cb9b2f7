package etcd

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"pinion/pkg/base/names"
	"pinion/pkg/base/render"
	"pinion/pkg/base/wait"
	"pinion/pkg/config/catalog"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/backup"
	"pinion/pkg/kubernetes/engine"
	"pinion/pkg/kubernetes/etcd/member"
	"pinion/pkg/kubernetes/kubelet"
	"pinion/pkg/kubernetes/staticpod"
)

//go:embed templates
var templates embed.FS

// Upload is where Stage expects the backup file.
const Upload = names.StateDir + "/restore/backup.tar"

const (
	podOwner    = "restore-pod"
	podManifest = staticpod.Dir + "/pinion-etcd-restore.yaml"
	// slowDisk, in bytes a second, sets how long etcdutl may take.
	slowDisk = 4 << 20
)

// Stage builds the new member's data beside the old, while the cluster still runs. With a stacked etcd, etcdutl is
// only in the image, so it runs as a static pod, which needs no API server.
func (r Restore) Stage() error {
	h := r.Host
	return h.Log.Do("unpack the etcd snapshot", func() error {
		dir := h.Path(r.workDir())
		err := errors.Join(r.Discard(), os.MkdirAll(dir, 0o700))
		if err == nil {
			err = backup.Read(h.Path(Upload), func(_ backup.Backup, zipped io.Reader) error { return r.unzip(dir+"/snapshot.db", zipped) })
		}
		if err = errors.Join(err, os.RemoveAll(h.Path(filepath.Dir(Upload)))); err == nil {
			err = r.runEtcdutl()
		}
		if err != nil {
			return errors.Join(err, os.RemoveAll(dir))
		}
		return os.Remove(dir + "/snapshot.db")
	})
}

// Discard removes the pod and the files that a Stage left when it was cut short.
func (r Restore) Discard() error {
	_, undoErr := r.Host.As(podOwner).Undo()
	_, err := r.Host.Delete(r.workDir())
	return errors.Join(undoErr, err)
}

func (r Restore) unzip(path string, zipped io.Reader) error {
	snapshot, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, sum, err := backup.Unzip(snapshot, zipped)
	if err == nil && sum != r.Backup.Contents.Sum {
		err = errors.New("backup_file has changed since this run checked it. Fix: run this again")
	}
	return errors.Join(err, snapshot.Close())
}

func (r Restore) command(tool, dir, self string) []string {
	return []string{tool, "snapshot", "restore", dir + "/snapshot.db", "--data-dir=" + dir + "/data", "--name=" + self,
		"--initial-cluster=" + member.PeerList(r.Peers), "--initial-advertise-peer-urls=" + r.Peers[self],
		// A new cluster id shuts out any member that still has other data.
		fmt.Sprint("--initial-cluster-token=pinion-", r.Revision),
		// The compaction ends every watch from before, so that each watcher lists anew.
		fmt.Sprint("--bump-revision=", r.Revision-r.Backup.Contents.Revision), "--mark-compacted"}
}

func (r Restore) runEtcdutl() error {
	deadline := 5*time.Minute + time.Duration(r.Backup.Contents.Size/slowDisk)*time.Second
	if r.Member != nil {
		return r.Host.RunCommand(host.Command{Argv: r.command("etcdutl", r.workDir(), r.Settings.Name), Timeout: deadline})
	}
	h, name := r.Host.As(podOwner), fmt.Sprintf("etcd-restore-%d", time.Now().Unix())
	image := cmp.Or(staticpod.ReadEvenIfStopped(h, staticpod.Etcd).Image, r.Settings.Catalog().Image(catalog.Etcd))
	tool := "etcdutl"
	if catalog.Minor(staticpod.Pod{Image: image}.Tag()) == 5 {
		tool = "etcdctl" // Many images of 3.5 have no etcdutl, and this one still restores.
	}
	pod, err := render.Template(templates, "etcd-restore.yaml", map[string]any{"Name": name, "Dir": r.workDir(), "Image": image, "Command": r.command(tool, "/work", r.Settings.NodeName())})
	if err != nil {
		return err
	}
	if _, err := h.WriteFile(podManifest, pod, 0o600); err != nil {
		return err
	}
	err = h.WithJournal(wait.For(h.Ctx, "kubelet to start etcdutl", 3*time.Minute, func(ctx context.Context) error {
		_, err := r.status(ctx, name)
		return err
	}), kubelet.Unit)
	if err == nil {
		err = wait.For(h.Ctx, "etcdutl to restore the snapshot", deadline, func(ctx context.Context) error { return r.succeeded(ctx, name) })
	}
	_, undoErr := h.Undo()
	return errors.Join(err, undoErr)
}

// status is that of etcdutl's one container.
func (r Restore) status(ctx context.Context, name string) (status *cri.ContainerStatus, err error) {
	err = staticpod.EachContainer(ctx, r.Endpoint, name, func(client *engine.Client, c *cri.Container) error {
		reply, err := client.ContainerStatus(ctx, &cri.ContainerStatusRequest{ContainerId: c.Id})
		status = reply.GetStatus()
		return err
	})
	if status == nil {
		return nil, cmp.Or(err, errors.New("it has no container"))
	}
	return status, err
}

func (r Restore) succeeded(ctx context.Context, name string) error {
	status, err := r.status(ctx, name)
	if err != nil || status.State != cri.ContainerState_CONTAINER_EXITED {
		return cmp.Or(err, errors.New("its container has not ended"))
	}
	if status.ExitCode != 0 {
		return wait.Fatal(fmt.Errorf("it failed: %s", cmp.Or(r.Host.Text(status.LogPath), status.Message)))
	}
	return nil
}
