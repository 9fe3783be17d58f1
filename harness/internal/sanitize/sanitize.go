// Package sanitize makes text from users and guests safe to show on a terminal.
package sanitize

import (
	"strconv"
	"strings"
	"unicode"
)

// Text spells out every control character but newline and tab, and every
// character that reorders text, so that none can act on a terminal.
func Text(s string) string { return escape(strings.ReplaceAll(s, "\r\n", "\n"), "\n\t") }

// Line is Text for what must stay on one line.
func Line(s string) string { return escape(s, "") }

func escape(s, keep string) string {
	var out strings.Builder
	for _, r := range s { // an invalid byte becomes U+FFFD
		if (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) && !strings.ContainsRune(keep, r) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
