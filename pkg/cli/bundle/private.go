package bundle

import (
	"context"
	"net/http"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

// needsLogin reports whether a registry keeps an image from those who do not log in. Many log in to a public registry
// only for its rate limit.
func needsLogin(ctx context.Context, ref name.Reference, base http.RoundTripper) bool {
	ctx, cancel := context.WithTimeout(ctx, answerDeadline)
	defer cancel()
	_, refused := remote.Head(ref, remote.WithContext(ctx), remote.WithTransport(base))
	return refused != nil
}

// PrivateImages names the images that could only be pulled with a login. known is false where the bundle does not say.
func (m Manifest) PrivateImages() (images []string, known bool) {
	for _, image := range m.Images {
		if image.Private == nil {
			return nil, false
		} else if *image.Private {
			images = append(images, image.Name)
		}
	}
	return images, true
}
