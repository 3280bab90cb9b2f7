package bundle

import (
	"cmp"
	"fmt"
	"io"
	"log"
	"time"
)

const progressInterval = 2 * time.Second

// progress reports transfers in whole lines, which suits a terminal and a log alike.
type progress struct{ out *log.Logger }

func newProgress(out io.Writer) progress { return progress{log.New(cmp.Or(out, io.Discard), "", 0)} }

func (p progress) line(state, what, amount string) { p.out.Printf("%4s  %9s  %s", state, amount, what) }

func (p progress) done(what string, size int64) { p.line("ok", what, humanSize(size)) }

// transfer returns the function that one transfer calls as it goes. A total below 1 is unknown.
func (p progress) transfer(what string) func(done, total int64) {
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
		p.line(state, what, humanSize(done))
	}
}

// humanSize writes a number of bytes for people.
func humanSize(bytes int64) string {
	switch n := float64(bytes); {
	case n >= 1e9:
		return fmt.Sprintf("%.1f GB", n/1e9)
	case n >= 1e6:
		return fmt.Sprintf("%.1f MB", n/1e6)
	default:
		return fmt.Sprintf("%.1f kB", n/1e3)
	}
}
