// Package download fetches a file over HTTP, checked against its SHA-256 sum, with retries and resumption.
package download

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/net/http/httpproxy"

	"pinion/pkg/base/wait"
	"pinion/pkg/host"
)

// Options says how to reach servers. The zero value uses the environment's proxies and the system's CAs.
type Options struct {
	HTTPProxy, HTTPSProxy, NoProxy string
	// CA is PEM text, trusted beside the system's authorities.
	CA []byte
	// Stall is how long a transfer may make no progress: 20 seconds when zero.
	Stall time.Duration
	// Pause is the wait before the first retry, doubled for each further one: half a second when zero.
	Pause time.Duration
	// Progress, when set, is told the bytes so far and the total, or -1.
	Progress func(done, total int64)
	// Wrap, when set, is put around the transport, as a registry's login is.
	Wrap func(http.RoundTripper) http.RoundTripper
}

const attempts = 4

// ChecksumError means that the server's file is not the expected one.
type ChecksumError struct{ Want, Got string }

func (e ChecksumError) Error() string {
	return fmt.Sprintf("its SHA-256 checksum is %s, not the expected %s", e.Got, e.Want)
}

// ErrNotFound is the answer of a server that has no such file.
var ErrNotFound = errors.New("the server answered 404 Not Found")

type permanentError struct{ error }

func (e permanentError) Unwrap() error { return e.error }

// Transport returns an HTTP transport that honours the options' proxies and CA.
func (o Options) Transport() (*http.Transport, error) {
	proxies := httpproxy.FromEnvironment()
	if o.HTTPProxy != "" || o.HTTPSProxy != "" {
		proxies = &httpproxy.Config{HTTPProxy: o.HTTPProxy, HTTPSProxy: o.HTTPSProxy, NoProxy: o.NoProxy}
	}
	proxyFor := proxies.ProxyFunc()
	transport := &http.Transport{
		Proxy:              func(r *http.Request) (*url.URL, error) { return proxyFor(r.URL) },
		DialContext:        (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
		DisableCompression: true,
	}
	if len(o.CA) > 0 {
		pool, err := x509.SystemCertPool()
		if err != nil {
			pool = x509.NewCertPool()
		}
		if !pool.AppendCertsFromPEM(o.CA) {
			return nil, errors.New("the CA file holds no PEM certificate")
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: pool, MinVersion: tls.VersionTLS12}
	}
	return transport, nil
}

// Fetch makes target hold the file at address. A target that already has the sum is kept; otherwise the transfer
// goes to target.part, which a later call resumes, and is renamed only once the sum is right.
func Fetch(ctx context.Context, address, sum, target string, opts Options) error {
	if got, err := host.Checksum(target); err == nil && got == sum {
		return nil
	}
	transport, err := opts.Transport()
	if err != nil {
		return err
	}
	defer transport.CloseIdleConnections()
	if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
		return err
	}
	opts.Stall = cmp.Or(opts.Stall, 20*time.Second)
	opts.Pause = cmp.Or(opts.Pause, 500*time.Millisecond)
	client := &http.Client{Transport: transport}
	if opts.Wrap != nil {
		client.Transport = opts.Wrap(transport)
	}
	public, _, _ := strings.Cut(Redact(address), "?")
	seen, ended := wait.Announce(ctx, "the download of "+filepath.Base(public))
	defer ended()
	told := opts.Progress
	opts.Progress = func(done, total int64) {
		if told != nil {
			told(done, total)
		}
		seen(progress{done, total})
	}
	part := target + ".part"
	for attempt := 1; ; attempt++ {
		if err = transfer(ctx, client, address, sum, part, opts); err == nil {
			return os.Rename(part, target)
		}
		if attempt == attempts || errors.As(err, &permanentError{}) || ctx.Err() != nil {
			return fmt.Errorf("downloading %s: %w", Redact(address), err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(opts.Pause << (attempt - 1)):
		}
	}
}

// progress is a transfer's state. total is -1 where the server has not said it.
type progress struct{ done, total int64 }

func (p progress) Error() string {
	if p.total < 0 {
		return fmt.Sprint(p.done>>20, " MiB")
	}
	return fmt.Sprintf("%d of %d MiB", p.done>>20, p.total>>20)
}

// Redact hides the password in an address.
func Redact(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return "an address that does not parse"
	}
	return parsed.Redacted()
}

func transfer(ctx context.Context, client *http.Client, address, sum, part string, opts Options) error {
	file, err := os.OpenFile(part, os.O_CREATE|os.O_RDWR, 0o644)
	if err != nil {
		return permanentError{err}
	}
	defer func() { _ = file.Close() }()
	offset, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	if offset, err = receive(ctx, client, address, file, offset, opts); err != nil {
		return err
	}
	got, err := host.Checksum(part)
	if err != nil {
		return err
	}
	if got == sum || sum == AnySum {
		return nil // It needs no sync: a copy that a crash has damaged fails the sum at the next call.
	}
	_ = os.Remove(part)
	if offset > 0 {
		return ChecksumError{Want: sum, Got: got} // The resumed start may be to blame, so try from nothing.
	}
	return permanentError{ChecksumError{Want: sum, Got: got}}
}

// receive appends the rest of the file, and returns the offset at which the server really began.
func receive(ctx context.Context, client *http.Client, address string, file *os.File, offset int64, opts Options) (int64, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(opts.Stall, func() { cancel(fmt.Errorf("no data for %s", opts.Stall)) })
	defer watchdog.Stop()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return 0, permanentError{errors.New("the address does not parse")}
	}
	if offset > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", offset))
	}
	response, err := client.Do(request)
	if err != nil {
		return 0, errors.Unwrap(err) // The wrapper repeats the address.
	}
	defer func() { _ = response.Body.Close() }()
	switch code := response.StatusCode; {
	case code == http.StatusRequestedRangeNotSatisfiable:
		return offset, nil
	case code == http.StatusOK:
		offset = 0
		if err := file.Truncate(0); err != nil {
			return 0, err
		}
	case code >= 500 || code == http.StatusTooManyRequests || code == http.StatusRequestTimeout:
		return 0, fmt.Errorf("the server answered %s", response.Status)
	case code == http.StatusNotFound:
		return 0, permanentError{ErrNotFound}
	case code != http.StatusPartialContent:
		return 0, permanentError{fmt.Errorf("the server answered %s", response.Status)}
	}
	total, done := int64(-1), offset
	if response.ContentLength >= 0 {
		total = offset + response.ContentLength
	}
	_, err = io.Copy(io.NewOffsetWriter(file, offset), io.TeeReader(response.Body, writerFunc(func(n int) {
		watchdog.Reset(opts.Stall)
		if done += int64(n); opts.Progress != nil {
			opts.Progress(done, total)
		}
	})))
	return offset, err
}

type writerFunc func(n int)

func (f writerFunc) Write(p []byte) (int, error) {
	f(len(p))
	return len(p), nil
}
