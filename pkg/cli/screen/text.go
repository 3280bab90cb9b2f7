package screen

import (
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// Printable spells out, as Go would, each character that a terminal would obey or hide: controls, marks that change
// the direction of text, and bytes that are not UTF-8.
func Printable(text string) string {
	var out strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if char := text[:size]; unicode.IsPrint(r) && (r != utf8.RuneError || size > 1) {
			out.WriteString(char)
		} else {
			out.WriteString(strings.Trim(strconv.Quote(char), `"`))
		}
		text = text[size:]
	}
	return out.String()
}

// WriteJSON writes an indented document that is as safe on a terminal as a page is, and decodes to the same text.
func WriteJSON(w io.Writer, value any) error {
	var raw, out strings.Builder
	encoder := json.NewEncoder(&raw)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	out.Grow(raw.Len())
	for _, r := range raw.String() {
		if r == '\n' || unicode.IsPrint(r) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// columns is how much of a line some printable text takes.
func columns(text string) (n int) {
	for _, r := range text {
		n += runeColumns(r)
	}
	return n
}

func runeColumns(r rune) int {
	if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
		return 2
	}
	return 1
}

// Wrap breaks text at a space, or else after a comma or a slash, or else wherever the line is full.
func Wrap(text string, limit int) (lines []string) {
	for {
		end, used := len(text), 0
		for i, r := range text {
			if used += runeColumns(r); used > limit && i > 0 {
				end = i
				break
			}
		}
		if end == len(text) {
			return append(lines, text)
		}
		if space := strings.LastIndexByte(text[:end+1], ' '); space > 0 {
			end = space
		} else if mark := strings.LastIndexAny(text[:end], ",/"); mark > 0 {
			end = mark + 1
		}
		lines = append(lines, strings.TrimRight(text[:end], " "))
		if text = strings.TrimLeft(text[end:], " "); text == "" {
			return lines
		}
	}
}
