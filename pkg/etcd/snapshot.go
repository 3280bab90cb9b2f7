package etcd

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"pinion/pkg/host"
	"pinion/pkg/names"
)

const (
	snapshotDir = names.StateDir + "/snapshots"
	keep        = 3
)

// Snapshot saves etcd's data on this host, gzipped, and returns the file's path and content.
// The host keeps its three newest.
func Snapshot(h *host.Host) (path string, zipped []byte, err error) {
	path = snapshotDir + "/etcd-" + time.Now().UTC().Format("20060102T150405Z") + ".db.gz"
	c, err := Connect(h)
	if err != nil || h.Log.Check {
		return path, nil, err
	}
	ctx, cancel := context.WithTimeout(h.Ctx, 15*time.Minute)
	defer cancel()
	stream, err := c.open(ctx, http.MethodPost, c.local+"/v3/maintenance/snapshot", struct{}{})
	if err != nil {
		return "", nil, err
	}
	defer func() { _ = stream.Close() }()
	if zipped, err = collect(stream); err != nil {
		return "", nil, fmt.Errorf("taking an etcd snapshot: %w", err)
	}
	h = h.As("snapshots")
	if _, err := h.WriteSecret(path, zipped); err != nil {
		return "", nil, err
	}
	saved := h.List(snapshotDir, "etcd-*.db.gz")
	for _, old := range saved[:max(0, len(saved)-keep)] {
		if _, err := h.Restore(old); err != nil {
			return "", nil, err
		}
	}
	return path, zipped, nil
}

// collect joins the stream's parts. The last is the SHA-256 sum of all before it, which shows that none is missing.
func collect(stream io.Reader) ([]byte, error) {
	var out bytes.Buffer
	zipper, sum := gzip.NewWriter(&out), sha256.New()
	var last []byte
	for decoder := json.NewDecoder(stream); ; {
		var part struct{ Result struct{ Blob []byte } }
		if err := decoder.Decode(&part); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		sum.Write(last)
		last = part.Result.Blob
		if _, err := zipper.Write(last); err != nil {
			return nil, err
		}
	}
	if !bytes.Equal(last, sum.Sum(nil)) {
		return nil, errors.New("it does not end with its own checksum")
	}
	err := zipper.Close()
	return out.Bytes(), err
}
