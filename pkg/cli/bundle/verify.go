package bundle

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"

	v1 "github.com/google/go-containerregistry/pkg/v1"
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
	got, _, err := SumFile(path)
	if err != nil {
		return err
	}
	if got != want {
		return fmt.Errorf("checksum is %s, want %s", got, want)
	}
	return nil
}

// SumFile returns the SHA-256 sum, in hex, and the size of the file at path.
func SumFile(path string) (sum string, size int64, err error) {
	f, err := os.Open(path)
	if err != nil {
		return "", 0, err
	}
	defer func() { _ = f.Close() }()
	hash := sha256.New()
	if size, err = io.Copy(hash, f); err != nil {
		return "", 0, err
	}
	return hex.EncodeToString(hash.Sum(nil)), size, nil
}
