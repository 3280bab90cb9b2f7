package fault

import (
	"encoding/json"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Server serves a handler at a fixed address, through its current fault.
type Server struct {
	address string
	log     io.Writer

	mu      sync.Mutex
	handler http.Handler
	fault   Fault
	// replaced is closed when the fault is, which ends its stalls.
	replaced chan struct{}
	// stop is nil while nothing listens.
	stop func()
}

// NewServer returns a healthy server, which listens once it has a handler. It writes each line of log in one call.
func NewServer(target Target, address string, log io.Writer) *Server {
	return &Server{address: address, log: log, fault: Fault{Target: target, Mode: None}, replaced: make(chan struct{})}
}

// Handle sets or replaces what is served.
func (s *Server) Handle(handler http.Handler) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.handler = handler
	return s.syncListener()
}

// Set replaces the fault.
func (s *Server) Set(f Fault) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fault = f
	close(s.replaced)
	s.replaced = make(chan struct{})
	return s.syncListener()
}

// Fault returns the current fault, with what is left of its count.
func (s *Server) Fault() Fault {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.fault
}

func (s *Server) syncListener() error {
	switch wanted := s.handler != nil && s.fault.Mode != Off; {
	case wanted && s.stop == nil:
		listener, err := net.Listen("tcp", s.address)
		if err != nil {
			return err
		}
		server := &http.Server{Handler: http.HandlerFunc(s.serve), ReadHeaderTimeout: time.Minute}
		// The listener is closed here too, since Serve may not have taken it over yet.
		s.stop = func() { _, _ = server.Close(), listener.Close() }
		go func() {
			if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
				log.Printf("serve %s: %v", s.address, err)
			}
		}()
	case !wanted && s.stop != nil:
		s.stop()
		s.stop = nil
	}
	return nil
}

// admit logs a request and decides its fate.
func (s *Server) admit(r *http.Request) (http.Handler, Mode, <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	mode := None
	if strings.Contains(r.URL.Path, s.fault.Match) {
		mode = s.fault.Mode
		if s.fault.Count == 1 {
			s.fault = Fault{Target: s.fault.Target, Mode: None}
		} else if s.fault.Count > 1 {
			s.fault.Count--
		}
	}
	client, _, _ := net.SplitHostPort(r.RemoteAddr)
	request := Request{Time: time.Now(), Target: s.fault.Target, Client: client, Method: r.Method, Path: r.URL.Path, Fault: mode}
	if err := json.NewEncoder(s.log).Encode(request); err != nil {
		log.Printf("log a request: %v", err)
	}
	return s.handler, mode, s.replaced
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	switch handler, mode, replaced := s.admit(r); mode {
	case NotFound:
		http.Error(w, "lab fault: not found", http.StatusNotFound)
	case Unavailable:
		http.Error(w, "lab fault: unavailable", http.StatusServiceUnavailable)
	case Stall, Cut:
		handler.ServeHTTP(&halfWriter{ResponseWriter: w}, r)
		_ = http.NewResponseController(w).Flush() // the connection is dropped either way
		if mode == Stall {
			select {
			case <-replaced:
			case <-r.Context().Done():
			}
		}
		panic(http.ErrAbortHandler)
	default:
		handler.ServeHTTP(w, r)
	}
}

// halfWriter passes on the first half of a body, or none of one whose length is unknown.
type halfWriter struct {
	http.ResponseWriter
	written int
}

func (h *halfWriter) Write(p []byte) (int, error) {
	length, _ := strconv.Atoi(h.Header().Get("Content-Length"))
	n, err := h.ResponseWriter.Write(p[:min(len(p), length/2-h.written)])
	h.written += n
	if err == nil && n < len(p) {
		err = io.ErrShortWrite
	}
	return n, err
}
