package download

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
)

// AnySum takes the place of a sum where something else vouches for the file.
const AnySum = "any"

// maxRead is the largest file that Read takes.
const maxRead = 64 << 20

// ErrUnverified means that nothing would show a file to be the right one.
var ErrUnverified = errors.New("it has no known sum, and does not come over HTTPS")

// Read returns a small file. With no sum, the address and every redirect must be HTTPS.
func Read(ctx context.Context, address, sum string, opts Options) ([]byte, error) {
	dir, err := os.MkdirTemp("", "pinion-download-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	opts.Progress = func(done, total int64) {
		if max(done, total) > maxRead {
			cancel(fmt.Errorf("it is larger than %d MiB", maxRead>>20))
		}
	}
	if sum == "" {
		sum, opts.Wrap = AnySum, func(next http.RoundTripper) http.RoundTripper { return httpsOnly{next} }
	}
	file := filepath.Join(dir, "file")
	if err := Fetch(ctx, address, sum, file, opts); err != nil {
		return nil, err
	}
	return os.ReadFile(file)
}

type httpsOnly struct{ next http.RoundTripper }

func (t httpsOnly) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme != "https" {
		return nil, permanentError{ErrUnverified}
	}
	return t.next.RoundTrip(request)
}
