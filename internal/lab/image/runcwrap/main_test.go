package main

import (
	"strings"
	"testing"
)

func TestRequestFile(t *testing.T) {
	for args, want := range map[string]string{
		"--root /run/r --log /l --systemd-cgroup create --bundle /b --pid-file /p id": "/b/config.json",
		"--root=/run/r run --bundle=/b id":                                            "/b/config.json",
		"create -b /b id":                                                             "/b/config.json",
		"create id":                                                                   "config.json",
		"exec --process /tmp/p --detach id":                                           "/tmp/p",
		"exec id ls":                                                                  "",
		"--root create delete run":                                                    "",
		"--version":                                                                   "",
	} {
		if got := requestFile(strings.Fields(args)); got != want {
			t.Errorf("%s: got %q, want %q", args, got, want)
		}
	}
}

func TestTrim(t *testing.T) {
	node := limits{missing: []string{"CAP_SYS_BOOT", "CAP_SYS_RESOURCE"}, openFiles: 20000}
	for name, tc := range map[string]struct {
		own      limits
		in, want string
	}{
		"a privileged container": {
			node,
			`{"process":{"capabilities":{"bounding":["CAP_KILL","CAP_SYS_BOOT"]},"oomScoreAdj":-997,"rlimits":[{"hard":18446744073709551615,"soft":1024,"type":"RLIMIT_NOFILE"}]}}`,
			`{"process":{"capabilities":{"bounding":["CAP_KILL"]},"oomScoreAdj":0,"rlimits":[{"hard":20000,"soft":1024,"type":"RLIMIT_NOFILE"}]}}`,
		},
		"an exec": {node, `{"capabilities":{"effective":["CAP_SYS_RESOURCE"]}}`, `{"capabilities":{"effective":[]}}`},
		"unknown fields and large numbers": {
			node,
			`{"future":9223372036854775807,"process":{"oomScoreAdj":1000}}`,
			`{"future":9223372036854775807,"process":{"oomScoreAdj":1000}}`,
		},
		"a node that may lower scores": {limits{missing: []string{"CAP_SYS_BOOT"}}, `{"oomScoreAdj":-997}`, `{"oomScoreAdj":-997}`},
	} {
		if got, err := trim([]byte(tc.in), tc.own); err != nil || string(got) != tc.want {
			t.Errorf("%s: got %s, %v; want %s", name, got, err, tc.want)
		}
	}
	if _, err := trim([]byte(`{"process":`), node); err == nil {
		t.Error("half a file was accepted")
	}
}
