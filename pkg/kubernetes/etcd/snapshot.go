package etcd

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/klauspost/compress/gzip"

	"pinion/pkg/base/names"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/etcd/etcdclient"
	"pinion/pkg/kubernetes/staticpod"
)

// ScheduledDir holds the snapshots of backup_schedule.
const ScheduledDir = "/var/backups/pinion"

const (
	snapshotDir = names.StateDir + "/snapshots"
	timeLayout  = "20060102T150405Z"
	keep        = 3
	// reserve is the room that a snapshot leaves on a disk, which etcd may share.
	reserve = 256 << 20
	// snapshotDeadline lets 8 GiB through at a few MiB a second, and snapshotSilence ends a stream that has stalled.
	snapshotDeadline = time.Hour
	snapshotSilence  = 2 * time.Minute
)

var (
	imageVersion    = regexp.MustCompile(`:(v\d+\.\d+\.\d+)`)
	scheduledName   = regexp.MustCompile(`/etcd-\d{8}T\d{6}Z(-v[\d.]+)?\.db\.gz$`)
	snapshotVersion = regexp.MustCompile(`Z(-v[\d.]+)?\.db\.gz$`)
)

// Snapshot saves etcd's data on this host, gzipped, and returns the file's path.
func Snapshot(h *host.Host) (path string, err error) {
	h = h.As("snapshots")
	if path, err = snapshotInto(h, snapshotDir); err != nil || h.Log.Check {
		return path, err
	}
	for _, old := range surplus(h.List(snapshotDir, "etcd-*.db.gz")) {
		if _, err := h.Restore(old); err != nil {
			return "", err
		}
	}
	return path, nil
}

// ScheduledSnapshot is Snapshot for backup_schedule. Its files are the operator's, so a reset leaves them. None goes
// before a new one is whole.
func ScheduledSnapshot(h *host.Host, keep int) (path string, err error) {
	h = h.As("scheduled-snapshots")
	if path, err = snapshotInto(h, ScheduledDir); err != nil || h.Log.Check {
		return path, err
	}
	// The new one stays also where the clock has gone back.
	older := slices.DeleteFunc(h.List(ScheduledDir, "etcd-2*.db.gz"), func(name string) bool { return name == path || !scheduledName.MatchString(name) })
	err = h.Disown()
	for _, old := range older[:max(0, len(older)+1-keep)] {
		if err == nil {
			_, err = h.Delete(old)
		}
	}
	return path, err
}

func snapshotInto(h *host.Host, dir string) (path string, err error) {
	path = dir + "/etcd-" + time.Now().UTC().Format(timeLayout)
	if version := imageVersion.FindStringSubmatch(staticpod.ReadEvenIfStopped(h, staticpod.APIServer).Image); version != nil {
		path += "-" + version[1]
	}
	path += ".db.gz"
	c, err := etcdclient.Connect(h)
	if err != nil || h.Log.Check {
		return path, err
	}
	removeUnfinished(h, dir)
	if err := save(h, c, path); err != nil {
		return "", fmt.Errorf("taking an etcd snapshot: %w", err)
	}
	return path, nil
}

// surplus returns all but the three newest snapshots and the last one of the Kubernetes version before. That one is
// the way back from an upgrade, and neither its reruns nor later backups may push it out.
func surplus(saved []string) []string {
	version := func(path string) string { return snapshotVersion.FindString(path) }
	old := slices.Clone(saved[:max(0, len(saved)-keep)])
	for _, path := range slices.Backward(saved) {
		if version(path) != version(saved[len(saved)-1]) {
			return slices.DeleteFunc(old, func(other string) bool { return other == path })
		}
	}
	return old
}

// removeUnfinished takes what killed writes left. Each snapshot has its own name, so no later write replaces it.
func removeUnfinished(h *host.Host, dir string) {
	for _, path := range h.List(dir, ".etcd-*") {
		if info, err := os.Stat(h.Path(path)); err == nil && time.Since(info.ModTime()) > 2*snapshotSilence {
			_ = os.Remove(h.Path(path)) // The next snapshot tries again.
		}
	}
}

func save(h *host.Host, c etcdclient.Client, path string) error {
	ctx, cancel := context.WithTimeoutCause(h.Ctx, snapshotDeadline, fmt.Errorf("not finished after %s", snapshotDeadline))
	defer cancel()
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	silence := time.AfterFunc(snapshotSilence, func() { abort(fmt.Errorf("etcd sent nothing for %s", snapshotSilence)) })
	defer silence.Stop()
	stream, err := c.Snapshot(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = stream.Close() }()
	reader, writer := io.Pipe()
	defer func() { _ = reader.Close() }()
	go func() {
		writer.CloseWithError(collect(writer, stream, func() error {
			silence.Reset(snapshotSilence)
			if free, err := h.Room(filepath.Dir(path)); err == nil && free < reserve {
				return fmt.Errorf("%s has only %d MiB left. Fix: make room there", filepath.Dir(path), free>>20)
			}
			return nil
		}))
	}()
	return h.WriteSecretFrom(path, reader)
}

// collect joins the stream's parts and gzips them, with a call of mayGoOn before each. The last part is the SHA-256
// sum of all before it, which shows that none is missing.
func collect(out io.Writer, stream io.Reader, mayGoOn func() error) error {
	zipper, sum := gzip.NewWriter(out), sha256.New()
	zipper.ModTime = time.Now() // A copy of the file may have another name and time.
	var last []byte
	for decoder := json.NewDecoder(stream); ; {
		var part struct {
			Result struct{ Blob []byte }
			Error  struct{ Message string }
		}
		if err := decoder.Decode(&part); errors.Is(err, io.EOF) {
			break
		} else if err = errors.Join(err, mayGoOn()); err != nil {
			return err
		}
		if part.Error.Message != "" {
			return errors.New(part.Error.Message)
		}
		sum.Write(last)
		last = part.Result.Blob
		if _, err := zipper.Write(last); err != nil {
			return err
		}
	}
	if !bytes.Equal(last, sum.Sum(nil)) {
		return errors.New("it does not end with its own checksum")
	}
	return zipper.Close()
}
