// Package change records what one module call changed, or would change in check mode.
package change

import (
	"fmt"
	"slices"
	"sync"
)

// Entry is one change. Before and After are empty for an action that has no text to compare.
type Entry struct {
	What   string
	Before string
	After  string
	Origin Origin
}

// Log is safe for concurrent use. The zero value is a log for a real run.
type Log struct {
	// Check is true when changes are only to be reported.
	Check bool

	mu       sync.Mutex
	entries  []Entry
	warnings []string
}

// Diff records a change to a file or an object.
func (l *Log) Diff(what, before, after string) {
	l.Add(Entry{What: what, Before: before, After: after})
}

// Add records any change.
func (l *Log) Add(e Entry) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.entries = append(l.entries, e)
}

// Note records an action.
func (l *Log) Note(format string, args ...any) { l.Diff(fmt.Sprintf(format, args...), "", "") }

// Do records an action and, outside check mode, performs it.
func (l *Log) Do(what string, action func() error) error {
	l.Note("%s", what)
	if l.Check {
		return nil
	}
	return action()
}

// Warn records a warning, once.
func (l *Log) Warn(format string, args ...any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if text := fmt.Sprintf(format, args...); !slices.Contains(l.warnings, text) {
		l.warnings = append(l.warnings, text)
	}
}

// Changed reports whether any change was recorded.
func (l *Log) Changed() bool { return len(l.Entries()) > 0 }

// Entries returns the changes in order.
func (l *Log) Entries() []Entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.entries)
}

// Warnings returns the warnings in order.
func (l *Log) Warnings() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.warnings)
}
