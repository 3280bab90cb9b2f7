// Package webcall makes single requests of the JSON interfaces for which a client library would be too large.
package webcall

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
)

// Open sends body, unless it is nil, and returns the answer's. A status of 300 or more is an error that quotes it.
func Open(ctx context.Context, via http.RoundTripper, method, url string, body any) (io.ReadCloser, error) {
	var payload bytes.Buffer
	if body != nil {
		if err := json.NewEncoder(&payload).Encode(body); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, url, &payload)
	if err != nil {
		return nil, err
	}
	if request.Header.Set("Content-Type", "application/json"); method == http.MethodPatch {
		// Only Kubernetes is patched, and only this kind of patch merges its lists by key.
		request.Header.Set("Content-Type", "application/strategic-merge-patch+json")
	}
	response, err := via.RoundTrip(request)
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", method, url, err)
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		defer func() { _ = response.Body.Close() }()
		text, _ := io.ReadAll(io.LimitReader(response.Body, 1024)) // The status says enough without it.
		return nil, fmt.Errorf("%s %s: %s: %s", method, url, response.Status, bytes.TrimSpace(text))
	}
	return response.Body, nil
}

// maxAnswer is far beyond any object of Kubernetes or an engine.
const maxAnswer = 16 << 20

// Decode is Open for an answer that decode, such as json.Unmarshal, reads into a value.
func Decode(ctx context.Context, via http.RoundTripper, method, url string, body any, decode func([]byte, any) error, into any) error {
	answer, err := Open(ctx, via, method, url, body)
	if err != nil {
		return err
	}
	defer func() { _ = answer.Close() }()
	text, err := io.ReadAll(io.LimitReader(answer, maxAnswer))
	return cmp.Or(err, decode(text, into))
}
