package bundle

import (
	"cmp"
	"fmt"
	"io"
	"log"
	"time"

	"github.com/dustin/go-humanize"
)

const progressInterval = 2 * time.Second

// progress reports transfers in whole lines, which suits a terminal and a log alike.
type progress struct{ out *log.Logger }

func newProgress(out io.Writer) progress { return progress{log.New(cmp.Or(out, io.Discard), "", 0)} }

func (p progress) line(state, what string, size int64) {
	p.out.Printf("%4s  %9s  %s", state, humanize.SIWithDigits(float64(size), 1, "B"), what)
}

func (p progress) done(what string, size int64) { p.line("ok", what, size) }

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
		p.line(state, what, done)
	}
}
