package wait

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
)

// Progress holds the waits that are under way. Its zero value is ready for use.
type Progress struct {
	mu    sync.Mutex
	waits []*announced
}

type announced struct {
	what  string
	since time.Time
	last  error
}

type progressKey struct{}

// Watch returns a context whose waits are listed in p.
func (p *Progress) Watch(ctx context.Context) context.Context {
	return context.WithValue(ctx, progressKey{}, p)
}

// Announce lists a wait until done is called. seen notes the present state. For does both by itself.
func Announce(ctx context.Context, what string) (seen func(error), done func()) {
	p, watched := ctx.Value(progressKey{}).(*Progress)
	if !watched {
		p = &Progress{}
	}
	w := &announced{what: what, since: time.Now()}
	locked := func(do func()) {
		p.mu.Lock()
		defer p.mu.Unlock()
		do()
	}
	locked(func() { p.waits = append(p.waits, w) })
	seen = func(state error) { locked(func() { w.last = state }) }
	return seen, func() {
		locked(func() { p.waits = slices.DeleteFunc(p.waits, func(other *announced) bool { return other == w }) })
	}
}

// Describe has a line for each wait that has lasted for at least this long.
func (p *Progress) Describe(atLeast time.Duration) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	var text strings.Builder
	for _, w := range p.waits {
		if age := time.Since(w.since); age >= atLeast {
			line := fmt.Sprintf("waiting for %s (%s)", w.what, age.Round(time.Second))
			if w.last != nil {
				line += fmt.Sprintf(": %.600s", strings.ReplaceAll(w.last.Error(), "\n", "; "))
			}
			text.WriteString(line + "\n")
		}
	}
	return text.String()
}
