package bundle

import (
	"context"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

// needsLogin reports whether a registry keeps an image from those who do not log in. Many log in to a public registry
// only for its rate limit.
func (c *creation) needsLogin(ctx context.Context, ref name.Reference) (bool, error) {
	login, err := c.Registry.login(ref.Context())
	if err != nil || login == authn.Anonymous {
		return false, err
	}
	base, err := c.Registry.transport(c.Download)
	if err != nil {
		return false, err
	}
	defer base.CloseIdleConnections()
	ctx, cancel := context.WithTimeout(ctx, answerDeadline)
	defer cancel()
	_, refused := remote.Head(ref, remote.WithContext(ctx), remote.WithTransport(base))
	return refused != nil, nil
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
