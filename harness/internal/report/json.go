package report

import (
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"unicode/utf8"

	"github.com/slowsince/slowsince/harness/internal/verdict"
	"github.com/slowsince/slowsince/harness/internal/verdict/baseline"
)

// actsOnTerminal matches what encoding/json leaves as it is, though a terminal
// may obey it: DEL, the C1 controls and the characters that reorder text.
var actsOnTerminal = regexp.MustCompile(`[\x7f-\x9f\x{61c}\x{200e}\x{200f}\x{202a}-\x{202e}\x{2066}-\x{2069}]`)

func writeResult(s *Sheet, w io.Writer) error {
	return writeJSON(w, struct {
		verdict.Result
		Baseline *baseline.Result `json:"baseline,omitempty"`
	}{s.result, s.against})
}

func writeJSON[T any](w io.Writer, value T) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	data = actsOnTerminal.ReplaceAllFunc(data, func(char []byte) []byte {
		r, _ := utf8.DecodeRune(char)
		return fmt.Appendf(nil, `\u%04x`, r)
	})
	_, err = w.Write(append(data, '\n'))
	return err
}
