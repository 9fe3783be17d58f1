package process

import "strings"

// Quote makes each text one word for /bin/sh, and joins them with spaces.
func Quote(texts ...string) string {
	words := make([]string, len(texts))
	for i, text := range texts {
		words[i] = "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
	}
	return strings.Join(words, " ")
}
