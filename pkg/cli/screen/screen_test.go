package screen

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func TestPrintable(t *testing.T) {
	for text, want := range map[string]string{
		`plain "text" \ é 网络`: `plain "text" \ é 网络`,
		"\x1b[2J\a":           `\x1b[2J\a`,
		"a\r\nb\tc\x7f":       `a\r\nb\tc\x7f`,
		"\u009b31m":           `\u009b31m`,
		"\x9b\xff\ufffd":      "\\x9b\\xff\ufffd",
		"safe\u202egnp":       `safe\u202egnp`,
	} {
		if got := Printable(text); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestStyleFor(t *testing.T) {
	for columns, want := range map[string]int{"": 80, "132": 132, "5": 40, "wide": 80} {
		t.Setenv("COLUMNS", columns)
		if got := StyleFor(&strings.Builder{}); got != (Style{Width: want}) {
			t.Errorf("COLUMNS=%s gives %+v", columns, got)
		}
	}
}

func TestALongCommandCanBePasted(t *testing.T) {
	p := Page{Style: Style{Width: 40}}
	p.Command(2, "kubectl -n kube-system delete daemonset kube-multus-ds")
	if want := "  kubectl -n kube-system delete \\\n    daemonset kube-multus-ds\n"; p.String() != want {
		t.Errorf("got\n%s", p.String())
	}
}

func TestATableGivesWayWithoutCutting(t *testing.T) {
	rows := []Row{
		{Cells: []Cell{{Text: "w1"}, {Text: "containerd"}, {Text: "ok"}}, Notes: []Cell{{Text: "cordoned"}}},
		{Cells: []Cell{{Text: "w2.example.com"}, {Text: "crio"}, {Text: "ok"}}},
	}
	for width, want := range map[int]string{
		33: "NODE            ENGINE      STATE\nw1              containerd  ok\n  ! cordoned\nw2.example.com  crio        ok\n",
		32: "NODE           ENGINE     STATE\nw1             containerd ok\n  ! cordoned\nw2.example.com crio       ok\n",
		24: "NODE   ENGINE      STATE\nw1     containerd  ok\n  ! cordoned\nw2.example.com\n       crio        ok\n",
	} {
		p := Page{Style: Style{Width: width}}
		if p.Table([]string{"NODE", "ENGINE", "STATE"}, rows); p.String() != want {
			t.Errorf("at %d columns:\n%s", width, p.String())
		}
	}
}

// FuzzPage wants any text to come out printable, whole and within the page, and to survive JSON.
func FuzzPage(f *testing.F) {
	for _, seed := range []string{"", "a b", "\x1b]0;title\a\u009b\u202e\U000e0001", strings.Repeat("网", 90), strings.Repeat("0-3,", 40), strings.Repeat(" ", 90) + "x"} {
		f.Add(seed)
	}
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), "") }
	f.Fuzz(func(t *testing.T, text string) {
		p := Page{Style: Style{Width: 40}}
		p.Item(Cell{Text: "label "}, Cell{Text: text})
		p.Table([]string{"A", "B"}, []Row{{Cells: []Cell{{Text: text}, {Text: text}}}})
		for line := range strings.SplitSeq(p.String(), "\n") {
			if columns(line) > p.Width || Printable(line) != line {
				t.Errorf("wrote %q", line)
			}
		}
		if shown := squeeze(Printable(text)); squeeze(p.String()) != "label"+shown+"AB"+shown+shown {
			t.Errorf("lost text in:\n%s", p.String())
		}
		var out strings.Builder
		var back string
		if err := WriteJSON(&out, text); err != nil || json.Unmarshal([]byte(out.String()), &back) != nil || utf8.ValidString(text) && back != text {
			t.Errorf("%q became %s: %v", text, &out, err)
		}
		if strings.ContainsFunc(strings.TrimSuffix(out.String(), "\n"), func(r rune) bool { return !unicode.IsPrint(r) }) {
			t.Errorf("the JSON is %q", &out)
		}
	})
}
