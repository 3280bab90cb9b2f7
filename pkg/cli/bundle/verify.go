package bundle

import (
	"errors"
	"fmt"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"pinion/pkg/host"
)

// Verify reads every file and image blob and reports all that are missing or differ from the manifest.
func (b *Bundle) Verify() error {
	var problems []error
	for _, f := range b.Files {
		if err := checkSum(b.FilePath(f.Path), f.SHA256); err != nil {
			problems = append(problems, fmt.Errorf("file %s: %w", f.Path, err))
		}
	}
	good := map[v1.Hash]bool{}
	for _, image := range b.Images {
		err := b.walk(image.descriptor(), func(d v1.Descriptor) error {
			if good[d.Digest] {
				return nil
			}
			if err := checkSum(b.blobPath(d.Digest), d.Digest.Hex); err != nil {
				return fmt.Errorf("blob %s: %w", d.Digest, err)
			}
			good[d.Digest] = true
			return nil
		})
		if err != nil {
			problems = append(problems, fmt.Errorf("image %s: %w", image.Name, err))
		}
	}
	if len(problems) > 0 {
		return fmt.Errorf("bundle %s is damaged or was changed; copy it again, or repair it with \"pinion bundle create\":\n%w", b.Dir, errors.Join(problems...))
	}
	return nil
}

func checkSum(path, want string) error {
	got, err := host.Checksum(path)
	if err != nil {
		return err
	}
	if got != want {
		return fmt.Errorf("checksum is %s, want %s", got, want)
	}
	return nil
}
