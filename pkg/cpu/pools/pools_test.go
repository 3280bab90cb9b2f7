package pools_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pinion/pkg/cpu/pools"
)

func TestLoadRefusesAFileThatCannotKeepThePromise(t *testing.T) {
	const start = `{"version":1,"markers":"/m","housekeeping":[{"cpus":"0"}]`
	for name, c := range map[string]struct{ content, want string }{
		"sound":               {start + `,"exclusive":[{"cpus":"1"}]}`, ""},
		"pass-through":        {`{"version":1,"passThrough":true}`, ""},
		"empty":               {``, "unexpected end"},
		"cut short":           {start, "unexpected end"},
		"later format":        {`{"version":2,"passThrough":true}`, "format version is 2"},
		"no housekeeping":     {`{"version":1,"markers":"/m"}`, "housekeeping pool is empty"},
		"no marker directory": {`{"version":1,"housekeeping":[{"cpus":"0"}]}`, "marker directory"},
		"overlapping pools":   {start + `,"exclusive":[{"cpus":"0-1"}]}`, "listed twice"},
		"a core with no CPUs": {start + `,"exclusive":[{"cpus":""}]}`, "no CPUs"},
		"a bad list":          {start + `,"exclusive":[{"cpus":"3-1"}]}`, "backwards"},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "pools.json")
			if err := os.WriteFile(path, []byte(c.content), 0o644); err != nil {
				t.Fatal(err)
			}
			_, err := pools.Load(path)
			if (err == nil) != (c.want == "") || err != nil && (!strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), path)) {
				t.Errorf("got %v, want %q and the path", err, c.want)
			}
		})
	}
}
