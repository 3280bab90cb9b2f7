package protocol

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"pinion/pkg/base/change"
	"pinion/pkg/base/decode"
)

// MaxInput is the most that a module reads as its arguments: about five times what 5,000 hosts need.
const MaxInput = 128 << 20

// Main runs `MODULE ARGS.json` (`-` is standard input), prints the answer and returns the exit status.
func (s Set) Main(argv []string, stdin io.Reader, stdout io.Writer) int {
	// A lost SSH connection must not stop a change halfway.
	signal.Ignore(syscall.SIGHUP)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	ctx, stopProgress := publishProgress(ctx)

	call := &Call{Ctx: ctx, Log: &change.Log{}, extra: map[string]any{}, saved: map[string]any{}}
	result, err := s.dispatch(call, argv, stdin)
	stopProgress() // Writing to a lost connection ends the program.
	encoder := json.NewEncoder(stdout)
	encoder.SetEscapeHTML(false)
	if writeErr := encoder.Encode(call.answer(result, err)); writeErr != nil || err != nil {
		return 1
	}
	return 0
}

func (s Set) dispatch(call *Call, argv []string, stdin io.Reader) (results map[string]json.RawMessage, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error, please report it: %v\n%s", cause, debug.Stack())
		}
	}()
	byName := map[string]Module{}
	for _, m := range s {
		byName[m.Name] = m
	}
	usage := "usage: MODULE ARGS.json, or - to read the arguments from standard input. Modules: " +
		strings.Join(slices.Sorted(maps.Keys(byName)), ", ")
	if len(argv) != 2 {
		return nil, errors.New(usage)
	}
	m, ok := byName[argv[0]]
	if !ok {
		return nil, fmt.Errorf("no module %q; %s", argv[0], usage)
	}
	raw, err := readInput(argv[1], stdin)
	if err != nil {
		return nil, err
	}
	given, err := call.open(raw)
	if err != nil {
		return nil, fmt.Errorf("the arguments are not a JSON object as Ansible writes it: %w", err)
	}
	return m.run(call, given)
}

func readInput(path string, stdin io.Reader) ([]byte, error) {
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, fmt.Errorf("reading the arguments: %w", err)
		}
		defer func() { _ = file.Close() }()
		stdin = file
	}
	raw, err := io.ReadAll(io.LimitReader(stdin, MaxInput+1))
	if err != nil {
		return nil, fmt.Errorf("reading the arguments: %w", err)
	}
	if len(raw) > MaxInput {
		return nil, fmt.Errorf("the arguments are over the limit of %d MiB", MaxInput>>20)
	}
	return bytes.TrimPrefix(raw, []byte("\ufeff")), nil
}

// open takes the envelope out of the input and returns the user's own arguments.
func (c *Call) open(raw []byte) (map[string]any, error) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(raw, &fields); err != nil {
		return nil, err
	}
	if err := json.Unmarshal(raw, &c.in); err != nil {
		return nil, err
	}
	c.Log.Check, c.HostName, c.Controller = c.in.Check, c.in.Host, c.in.Controller
	given := map[string]any{}
	for key, text := range fields {
		if strings.HasPrefix(key, "_ansible_") || strings.HasPrefix(key, "_pinion_") {
			continue
		}
		var value any
		if err := decode.JSON(text, &value); err != nil {
			return nil, err
		}
		given[key] = value
	}
	return given, nil
}

func (c *Call) answer(results map[string]json.RawMessage, err error) map[string]any {
	answer := c.extra
	for key, value := range results {
		answer[key] = value
	}
	answer["changed"], answer["failed"] = c.Log.Changed(), err != nil
	if err != nil {
		answer["msg"] = err.Error()
	}
	if warnings := c.Log.Warnings(); len(warnings) > 0 {
		answer["warnings"] = warnings
	}
	if len(c.saved) > 0 {
		answer["_pinion_save"] = c.saved
	}
	var changes []string
	var diffs []map[string]string
	for _, e := range c.Log.Entries() {
		if changes = append(changes, e.Title()); !c.in.Diff {
			continue
		}
		if e = e.Shown(); e.Before == e.After {
			diffs = append(diffs, map[string]string{"prepared": e.What + "\n"})
		} else {
			diffs = append(diffs, map[string]string{"before": e.Before, "after": e.After, "before_header": e.What, "after_header": e.What})
		}
	}
	if len(changes) > 0 {
		answer["changes"] = changes
		if c.in.Diff {
			answer["diff"] = diffs
		}
	}
	return answer
}
