package bundle

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"pinion/pkg/host/download"
)

// Push verifies the bundle and copies its images to a registry, each under its upstream path.
// Layers that the registry already has are not sent again.
func (b *Bundle) Push(ctx context.Context, to Registry, network download.Options, out io.Writer) error {
	if to.Host == "" {
		return errors.New("name the registry to push to, as HOST[:PORT][/PREFIX]")
	}
	if err := b.Verify(); err != nil {
		return err
	}
	t, err := to.transport(network)
	if err != nil {
		return err
	}
	defer t.CloseIdleConnections()
	progress := newProgress(out)
	for _, image := range b.Images {
		if err := b.push(ctx, image, to, t, progress); err != nil {
			return fmt.Errorf("push %s: %w", image.Name, err)
		}
	}
	return nil
}

func (b *Bundle) push(ctx context.Context, image Image, to Registry, t http.RoundTripper, progress progress) error {
	ref, err := to.locate(image.Name)
	if err != nil {
		return err
	}
	// An image named by both tag and digest gets its tag, which keeps it from a registry's garbage collection.
	if at, err := addressOf(image.Name); err == nil && at.tag != "" {
		ref = ref.Context().Tag(at.tag)
	}
	login, err := to.login(ref.Context())
	if err != nil {
		return err
	}
	content, err := b.load(image)
	if err != nil {
		return err
	}
	var size int64
	if err := b.walk(image.descriptor(), func(d v1.Descriptor) error { size += d.Size; return nil }); err != nil {
		return err
	}

	updates, finished := make(chan v1.Update), make(chan error)
	go func() {
		finished <- remote.Push(ref, content, remote.WithContext(ctx), remote.WithTransport(t), remote.WithAuth(login), remote.WithProgress(updates))
	}()
	report := progress.transfer(ref.Name())
	// Push closes the channel as it returns.
	for update := range updates {
		if update.Error == nil {
			report(update.Complete, update.Total)
		}
	}
	if err := <-finished; err != nil {
		return err
	}
	progress.done(ref.Name(), size)
	return nil
}
