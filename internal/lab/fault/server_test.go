package fault

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// start serves "0123456789" at every path.
func start(t *testing.T) (server *Server, url, log string) {
	t.Helper()
	free, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	must(t, free.Close())
	file, err := os.Create(filepath.Join(t.TempDir(), "log"))
	must(t, err)
	server = NewServer(Mirror, free.Addr().String(), file)
	must(t, server.Handle(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader("0123456789"))
	})))
	t.Cleanup(func() { must(t, errors.Join(server.Set(Fault{Target: Mirror, Mode: Off}), file.Close())) })
	return server, "http://" + free.Addr().String(), file.Name()
}

var client = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: time.Minute}

func get(url string) (string, error) {
	response, err := client.Get(url)
	if err != nil {
		return "", err
	}
	body, err := io.ReadAll(response.Body)
	return fmt.Sprint(response.StatusCode, " ", strings.TrimSpace(string(body))), errors.Join(err, response.Body.Close())
}

func TestModesComeAndGo(t *testing.T) {
	server, url, _ := start(t)
	for _, step := range []struct {
		mode Mode
		want string
		err  error
	}{
		{NotFound, "404 lab fault: not found", nil},
		{Unavailable, "503 lab fault: unavailable", nil},
		{Cut, "200 01234", io.ErrUnexpectedEOF},
		{Off, "", syscall.ECONNREFUSED},
		{None, "200 0123456789", nil},
	} {
		must(t, server.Set(Fault{Target: Mirror, Mode: step.mode}))
		if got, err := get(url); got != step.want || !errors.Is(err, step.err) {
			t.Errorf("%s: got %q, %v; want %q, %v", step.mode, got, err, step.want, step.err)
		}
	}
}

func TestStallLastsUntilTheFaultIsReplaced(t *testing.T) {
	server, url, _ := start(t)
	must(t, server.Set(Fault{Target: Mirror, Mode: Stall}))
	response, err := client.Get(url)
	must(t, err)
	defer func() { _ = response.Body.Close() }()
	_, err = io.ReadFull(response.Body, make([]byte, 5))
	must(t, err)
	ended := make(chan error, 1)
	go func() { _, err := response.Body.Read(make([]byte, 1)); ended <- err }()
	select {
	case err := <-ended:
		t.Fatalf("the stall ended by itself: %v", err)
	case <-time.After(100 * time.Millisecond):
	}
	must(t, server.Set(Fault{Target: Mirror, Mode: None}))
	if err := <-ended; !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %v, want the connection closed", err)
	}
}

func TestMatchAndCountLimitAFault(t *testing.T) {
	server, url, log := start(t)
	must(t, server.Set(Fault{Target: Mirror, Mode: Unavailable, Match: "kubelet", Count: 2}))
	var got []string
	for _, path := range []string{"/kubelet", "/kubeadm", "/kubelet", "/kubelet"} {
		answer, err := get(url + path)
		must(t, err)
		got = append(got, answer[:3])
	}
	requests, err := ReadLog(log)
	must(t, err)
	for _, r := range requests {
		got = append(got, r.Path+"="+string(r.Fault))
	}
	if want := "503 200 503 200 /kubelet=503 /kubeadm=none /kubelet=503 /kubelet=none"; strings.Join(got, " ") != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestValidateNamesTheFix(t *testing.T) {
	for want, f := range map[string]Fault{
		"use mirror or registry": {Target: "apt", Mode: Off},
		"use 404, 503":           {Target: Mirror, Mode: "500"},
		"give a positive count":  {Target: Mirror, Mode: Cut, Count: -1},
		"takes no match":         {Target: Registry, Mode: Off, Match: "pause"},
	} {
		if err := f.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", f, err, want)
		}
	}
}
