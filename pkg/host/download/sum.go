package download

import (
	"context"
	"fmt"
	"regexp"
)

var leadingSum = regexp.MustCompile(`^[0-9a-f]{64}\b`)

// Sum reads a file's sum from where its maker publishes it, over verified HTTPS alone.
func Sum(ctx context.Context, address string, opts Options) (string, error) {
	text, err := Read(ctx, address, "", opts)
	if sum := leadingSum.Find(text); sum != nil || err != nil {
		return string(sum), err
	}
	return "", fmt.Errorf("%s holds no SHA-256 sum", address)
}
