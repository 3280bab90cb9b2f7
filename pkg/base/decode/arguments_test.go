package decode

import (
	"reflect"
	"strings"
	"testing"
)

type common struct {
	Root string `json:"root" default:"/"`
}

type arguments struct {
	common
	State   string   `json:"state" default:"present" choices:"present,absent"`
	Port    int      `json:"port" required:"true"`
	Check   bool     `json:"check" default:"true"`
	Args    []string `json:"args"`
	Modes   []string `json:"modes" choices:"thin,thick"`
	Untyped string
}

func TestArgumentsAreReadAsPeopleTypeThem(t *testing.T) {
	var got arguments
	problems := Arguments(map[string]any{"port": " 6", "check": "No", "args": "isolcpus=2,3 quiet", "state": nil}, &got)
	want := arguments{common: common{Root: "/"}, State: "present", Port: 6, Args: []string{"isolcpus=2,3 quiet"}}
	if problems != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v and %v, want %+v", got, problems, want)
	}
}

func TestEveryBadArgumentIsNamed(t *testing.T) {
	got := Arguments(map[string]any{"state": "", "check": "maybe", "modes": []any{"thin", "fat"}, "Untyped": "x"}, new(arguments)).Error()
	for _, want := range []string{
		`state: "" is not supported`, "port: this argument is required", `check: "maybe" is not true or false`,
		`modes: item 2: "fat" is not supported`, "Untyped: unknown argument",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("%q lacks %q", got, want)
		}
	}
}
