package parallel

import (
	"context"
	"errors"
	"testing"
)

func TestTheFirstErrorEndsTheOthers(t *testing.T) {
	refused := errors.New("refused")
	err := Each(t.Context(), All, []error{nil, nil, refused}, func(ctx context.Context, fate error) error {
		if fate != nil {
			return fate
		}
		<-ctx.Done()
		return ctx.Err()
	})
	if !errors.Is(err, refused) {
		t.Fatal(err)
	}
}
