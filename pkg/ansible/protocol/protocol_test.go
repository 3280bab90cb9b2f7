package protocol

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

type echoArgs struct {
	State string   `json:"state" default:"present" choices:"present,absent,fail,panic"`
	Count int      `json:"count"`
	On    bool     `json:"on"`
	Items []string `json:"items"`
}

func run(t *testing.T, input io.Reader, argv ...string) (answer map[string]any) {
	t.Helper()
	set := Set{Define(Spec{Name: "echo"}, func(call *Call, args echoArgs) (echoArgs, error) {
		switch args.State {
		case "absent":
			call.Log.Diff("/file", "old", "new")
			call.Log.Note("restart kubelet")
		case "fail":
			return args, errors.New("it broke")
		case "panic":
			panic("a bug")
		}
		return args, nil
	})}
	var out bytes.Buffer
	status := set.Main(argv, input, &out)
	if err := json.Unmarshal(out.Bytes(), &answer); err != nil {
		t.Fatalf("%v in %s", err, out.String())
	}
	if _, ok := answer["changed"].(bool); !ok || answer["failed"] != (status != 0) {
		t.Errorf("exit status %d with %v", status, answer)
	}
	return answer
}

func TestArgumentsArriveAsPeopleTypeThem(t *testing.T) {
	got := run(t, strings.NewReader(`{"count": " 6", "on": "Yes", "items": 5, "_ansible_future": 1, "state": null}`), "echo", "-")
	if diff := cmp.Diff(map[string]any{"changed": false, "failed": false, "state": "present", "count": 6.0, "on": true, "items": []any{"5"}}, got); diff != "" {
		t.Error(diff)
	}
}

func TestADiffIsSentOnlyWhenAskedFor(t *testing.T) {
	plain, asked := run(t, strings.NewReader(`{"state": "absent"}`), "echo", "-"), run(t, strings.NewReader(`{"state": "absent", "_ansible_diff": true}`), "echo", "-")
	if plain["changed"] != true || plain["diff"] != nil || asked["diff"].([]any)[0].(map[string]any)["after"] != "new" {
		t.Errorf("got %v and %v", plain, asked)
	}
}

// Ansible prints a task's prepared texts with nothing between them.
func TestAChangeWithoutADiffEndsItsLine(t *testing.T) {
	got := run(t, strings.NewReader(`{"state": "absent", "_ansible_diff": true}`), "echo", "-")
	if line := got["diff"].([]any)[1].(map[string]any)["prepared"]; line != "restart kubelet\n" {
		t.Errorf("got %q", line)
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestEveryFailureIsAnAnswer(t *testing.T) {
	for want, answer := range map[string]map[string]any{
		"3 problems":        run(t, strings.NewReader(`{"state": "x", "count": "many", "colour": 1}`), "echo", "-"),
		"not a JSON object": run(t, strings.NewReader(`[1]`), "echo", "-"),
		"it broke":          run(t, strings.NewReader(`{"state": "fail"}`), "echo", "-"),
		"internal error":    run(t, strings.NewReader(`{"state": "panic"}`), "echo", "-"),
		"Modules: echo":     run(t, nil, "other", "-"),
		"no such file":      run(t, nil, "echo", "/nowhere.json"),
		"over the limit":    run(t, endless{}, "echo", "-"),
	} {
		if msg, _ := answer["msg"].(string); answer["failed"] != true || !strings.Contains(msg, want) {
			t.Errorf("want %q, got %v", want, answer)
		}
	}
}
