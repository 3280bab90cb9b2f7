package cpulist

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestParseFor(t *testing.T) {
	for text, want := range map[string]string{
		"":                    "",
		"3":                   "3",
		"7,1-3,2":             "1-3,7",
		" 2 - 4, 8  10\n":     "2-4,8,10",
		"4-N":                 "4-15",
		"N":                   "15",
		"all":                 "0-15",
		"0-15:2/4":            "0-1,4-5,8-9,12-13",
		"3-N:1/5":             "3,8,13",
		"all:1/8":             "0,8",
		"010":                 "10",
		"           (null)\n": "",
		"\x00":                "",
	} {
		if got, err := ParseFor(text, 15); err != nil || got.String() != want {
			t.Errorf("ParseFor(%q) = %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestParseSaysWhatIsWrong(t *testing.T) {
	for text, want := range map[string]string{
		"7-3":                    "runs backwards",
		"-1":                     "a number is missing",
		"2-":                     "a number is missing",
		"two":                    `"two" is not a number`,
		"+2":                     "not a number",
		"1-2-3":                  "not a number",
		"0-8192":                 "no kernel has a CPU above 8191",
		"0-99999999999999999999": "no kernel has a CPU above 8191",
		"0-7:3/2":                "cannot use 3 of every 2",
		"0-7:0/0":                "cannot use 0 of every 0",
		"4:1/2":                  "a stride needs a range",
		"4-N":                    "last CPU is not known",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%q) gave %v; want an error with %q", text, err, want)
		}
	}
}

func TestMask(t *testing.T) {
	for mask, cpus := range map[string]Set{
		"0":                            {},
		"33":                           Of(0, 1, 4, 5),
		"1,80000000":                   Of(31, 32),
		"80000000,00000000,00000001":   Of(0, 95),
		"1,00000000,00000000,00000002": Of(1, 96),
	} {
		if got := cpus.Mask(); got != mask {
			t.Errorf("the mask of %s is %s; want %s", cpus, got, mask)
		}
		if got, err := ParseMask("00000000," + mask + "\n"); err != nil || !got.Equal(cpus) {
			t.Errorf("ParseMask(%s) = %s, %v; want %s", mask, got, err, cpus)
		}
	}
	for _, bad := range []string{"", "xyz", "123456789"} {
		if got, err := ParseMask(bad); err == nil {
			t.Errorf("ParseMask(%q) = %s; want an error", bad, got)
		}
	}
}

func TestJSON(t *testing.T) {
	data, err := json.Marshal([]Set{Of(2, 3, 8), {}})
	if err != nil || string(data) != `["2-3,8",""]` {
		t.Fatalf("got %s, %v", data, err)
	}
	var sets []Set
	if err := json.Unmarshal(data, &sets); err != nil || !sets[0].Equal(Of(2, 3, 8)) || !sets[1].Equal(Set{}) {
		t.Fatalf("read back %v, %v", sets, err)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"", "0-3,8", "4-N", "0-15:2/4", "(null)", "1 - 2 5", "all:1/2"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		cpus, err := ParseFor(text, 63)
		if err != nil {
			return
		}
		if again, err := Parse(cpus.String()); err != nil || !again.Equal(cpus) {
			t.Fatalf("%q is written as %s, which reads as %s, %v", text, cpus, again, err)
		}
		if again, err := ParseMask(cpus.Mask()); err != nil || !again.Equal(cpus) {
			t.Fatalf("%q has the mask %s, which reads as %s, %v", text, cpus.Mask(), again, err)
		}
	})
}
