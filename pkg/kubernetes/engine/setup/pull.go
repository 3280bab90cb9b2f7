package setup

import (
	"context"
	"encoding/base64"
	"strings"
	"time"

	"google.golang.org/grpc/status"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"pinion/pkg/base/parallel"
	"pinion/pkg/base/problem"
	"pinion/pkg/base/wait"
	"pinion/pkg/config/catalog"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/engine"
)

// Pull fetches the images that the engine lacks, so that a registry's fault shows here and not as a stuck pod.
func Pull(h *host.Host, s settings.Host, endpoint string, images []string) error {
	if h.Log.Check || !h.Live() {
		return nil
	}
	return engine.Use(endpoint, func(client *engine.Client) error {
		return parallel.Each(h.Ctx, 4, images, func(ctx context.Context, image string) error {
			if have, _ := client.ImageStatus(ctx, &cri.ImageStatusRequest{Image: &cri.ImageSpec{Image: image}}); have.GetImage() != nil {
				return nil
			}
			h.Log.Note("pull %s", image)
			if err := pull(ctx, client, image, s.Logins()[catalog.RegistryOf(image)]); err != nil {
				return problem.List{{Host: s.Name, Variable: "registry_host", Message: "cannot pull " + image + ": " + status.Convert(err).Message(),
					Fix: "make the registry reachable from the host, or set registry_host to one that has the image"}}
			}
			return nil
		})
	})
}

func pull(ctx context.Context, client *engine.Client, image, login string) (err error) {
	request := &cri.PullImageRequest{Image: &cri.ImageSpec{Image: image}}
	if plain, _ := base64.StdEncoding.DecodeString(login); len(plain) > 0 {
		user, password, _ := strings.Cut(string(plain), ":")
		request.Auth = &cri.AuthConfig{Username: user, Password: password}
	}
	ctx, cancel := context.WithTimeout(ctx, 20*time.Minute)
	defer cancel()
	_, done := wait.Announce(ctx, "the image "+image)
	defer done()
	for attempt := range 3 {
		time.Sleep(time.Duration(attempt) * time.Second)
		if _, err = client.PullImage(ctx, request); err == nil || ctx.Err() != nil {
			break
		}
	}
	return err
}
