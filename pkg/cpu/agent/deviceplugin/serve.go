package deviceplugin

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"time"

	"pinion/pkg/kubernetes/engine/inspect"

	"github.com/fsnotify/fsnotify"
	"google.golang.org/grpc"
	api "k8s.io/kubelet/pkg/apis/deviceplugin/v1beta1"
)

const (
	kubeletSocket = "kubelet.sock"
	// After a reboot, a pod that kubelet admits before the plugin has registered fails for good. So a new socket,
	// which may not listen yet, is tried again within milliseconds, and only then ever less often.
	firstRetry = 5 * time.Millisecond
	// recheck also covers what inotify cannot report, such as the directory being replaced.
	recheck = time.Second
)

// Serve keeps the plugin registered with the kubelet whose socket is, or will be, in dir, until ctx ends.
func (p *Plugin) Serve(ctx context.Context, dir string) error {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return fmt.Errorf("watch %s: %w", dir, err)
	}
	defer func() { _ = watcher.Close() }()
	s := &session{plugin: p, dir: dir}
	defer s.end()

	var lastFailure string
	for pause := firstRetry; ; pause = min(2*pause, recheck) {
		err := os.MkdirAll(dir, 0o750)
		if err == nil {
			err = errors.Join(watcher.Add(dir), s.ensure(ctx))
		}
		if err == nil {
			pause, lastFailure = recheck, ""
		} else if err.Error() != lastFailure {
			lastFailure = err.Error()
			slog.Info("not registered with kubelet", "resource", p.Resource, "reason", err)
		}
		select {
		case <-ctx.Done():
			return nil
		case event := <-watcher.Events:
			if filepath.Base(event.Name) == kubeletSocket && event.Has(fsnotify.Create) {
				pause = firstRetry
			}
		case <-watcher.Errors:
		case <-time.After(pause):
		}
	}
}

// session is one listening socket and its registration.
type session struct {
	plugin *Plugin
	dir    string
	server *grpc.Server
	// kubelet is the socket with which the plugin is registered, or nil.
	kubelet fs.FileInfo
}

// ensure does what is missing. A starting kubelet deletes every socket in the directory and then creates its own.
func (s *session) ensure(ctx context.Context) error {
	own := filepath.Join(s.dir, s.plugin.socket)
	if _, err := os.Stat(own); err != nil {
		s.end()
	}
	kubelet, err := os.Stat(filepath.Join(s.dir, kubeletSocket))
	if err != nil {
		return err
	}
	if s.kubelet != nil {
		if os.SameFile(s.kubelet, kubelet) && s.kubelet.ModTime().Equal(kubelet.ModTime()) && !s.plugin.dropped.Load() {
			return nil
		}
		s.end()
	}
	if s.server == nil {
		if err := s.listen(own); err != nil {
			return err
		}
	}
	if err := s.register(ctx); err != nil {
		return err
	}
	slog.Info("registered with kubelet", "resource", s.plugin.Resource)
	s.kubelet = kubelet
	s.plugin.registered.Store(new(time.Now()))
	return nil
}

func (s *session) listen(socket string) error {
	if err := os.Remove(socket); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: socket, Net: "unix"})
	if err != nil {
		return err
	}
	// The server closes the listener in its own time, when the path may belong to the next session.
	listener.SetUnlinkOnClose(false)
	server := grpc.NewServer(grpc.WaitForHandlers(true))
	api.RegisterDevicePluginServer(server, s.plugin)
	go func() { _ = server.Serve(listener) }() // If it fails, kubelet stops watching, and ensure starts afresh.
	s.server = server
	return nil
}

func (s *session) register(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	connection, err := inspect.Dial(filepath.Join(s.dir, kubeletSocket))
	if err != nil {
		return err
	}
	defer func() { _ = connection.Close() }()
	s.plugin.dropped.Store(false)
	_, err = api.NewRegistrationClient(connection).Register(ctx, &api.RegisterRequest{
		Version: api.Version, Endpoint: s.plugin.socket, ResourceName: s.plugin.Resource,
		Options: &api.DevicePluginOptions{GetPreferredAllocationAvailable: true},
	})
	return err
}

func (s *session) end() {
	s.plugin.registered.Store(nil)
	if s.server != nil {
		s.server.Stop()
		_ = os.Remove(filepath.Join(s.dir, s.plugin.socket)) // kubelet has often removed it already.
	}
	s.server, s.kubelet = nil, nil
}
