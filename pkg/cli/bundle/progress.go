package bundle

import (
	"fmt"
	"io"
	"sync"
	"time"
)

const progressInterval = 2 * time.Second

// progress reports transfers in whole lines, which suits a terminal and a log alike.
type progress struct {
	mu  sync.Mutex
	out io.Writer
}

func newProgress(out io.Writer) *progress {
	if out == nil {
		out = io.Discard
	}
	return &progress{out: out}
}

func (p *progress) line(state, what, amount string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	_, _ = fmt.Fprintf(p.out, "%4s  %9s  %s\n", state, amount, what)
}

func (p *progress) done(what string, size int64) { p.line("ok", what, HumanSize(size)) }

// transfer returns the function that one transfer calls as it goes. A total below 1 is unknown.
func (p *progress) transfer(what string) func(done, total int64) {
	last := time.Now()
	return func(done, total int64) {
		if time.Since(last) < progressInterval {
			return
		}
		last = time.Now()
		state := "..."
		if total > 0 {
			state = fmt.Sprintf("%d%%", done*100/total)
		}
		p.line(state, what, HumanSize(done))
	}
}

// HumanSize writes a number of bytes for people.
func HumanSize(bytes int64) string {
	switch n := float64(bytes); {
	case n >= 1e9:
		return fmt.Sprintf("%.1f GB", n/1e9)
	case n >= 1e6:
		return fmt.Sprintf("%.1f MB", n/1e6)
	default:
		return fmt.Sprintf("%.1f kB", n/1e3)
	}
}
