// Package secret keeps passwords and tokens out of what is shown and stored.
// Run folders are uploaded and reports are sent on, so it errs towards hiding.
package secret

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Hidden stands where a secret stood.
const Hidden = "***"

const (
	// A shorter value, such as "true" or "1", is a setting, and would be found all over a log.
	shortest = 6
	// From this length on, mixed letters and digits are taken for a token under any name. Issued tokens are longer,
	// and words and version numbers are shorter.
	shortestRandom = 20
)

var (
	secretName = regexp.MustCompile(`TOKEN|SECRET|PASS(WORD|WD|PHRASE)|CREDENTIAL|COOKIE|WEBHOOK|APIKEY|` +
		`(^|_)(KEY|PASS|PW|PAT|AUTH|AUTHORIZATION|BEARER|JWT|DSN)(_|$)|_PWD$`)
	// publicName is that of a value that looks random, and that a reader of the log wants to see.
	publicName   = regexp.MustCompile(`SHA|HASH|COMMIT|REV|REF|BRANCH|VERSION`)
	unbroken     = regexp.MustCompile(`[[:alnum:]]{16}`)
	oneWord      = regexp.MustCompile(`^[\w+=.~-][\w+=./~-]*$`)
	tokenInQuery = regexp.MustCompile(`(?i)([?&][\w-]*(?:token|key|secret|password|sig|signature)=)[^\s&"']+`)
	// loginInText also takes a password with a slash in it, but not the port and path of "://host:80/@scope".
	loginInText = regexp.MustCompile(`://([^/\s]*|[^/\s:@\[]*:(\d*[^\d/\s]|/)\S*)@`)
)

// Mask hides the logins of URLs, and the secrets of this process's environment.
func Mask(text string) string { return masker()(text) }

// Variable returns the value of another system's variable, or Hidden if it looks like a secret.
func Variable(name, value string) string {
	if value != "" && isSecret(strings.ToUpper(name), value) {
		return Hidden
	}
	return Mask(value)
}

// known spares each of a run's many records the search of the environment.
var known struct {
	sync.Mutex
	environment, secrets []string
}

func masker() func(string) string {
	known.Lock()
	defer known.Unlock()
	if now := os.Environ(); !slices.Equal(now, known.environment) {
		known.environment, known.secrets = now, secretsOf(now)
		slices.SortFunc(known.secrets, func(a, b string) int { return len(b) - len(a) }) // one may hold another
	}
	values := known.secrets
	return func(text string) string {
		for _, value := range values {
			text = strings.ReplaceAll(text, value, Hidden)
		}
		if !strings.Contains(text, "://") {
			return text
		}
		text = loginInText.ReplaceAllLiteralString(text, "://"+Hidden+"@")
		return tokenInQuery.ReplaceAllString(text, "${1}"+Hidden)
	}
}

// secretsOf returns an environment's secrets, and the forms in which programs commonly print them.
func secretsOf(environment []string) (forms []string) {
	for _, pair := range environment {
		name, value, _ := strings.Cut(pair, "=")
		_, login, _ := split(value)
		if user, password, both := strings.Cut(login, ":"); login != "" {
			value = cmp.Or(password, user)
			if !both && !random(user) {
				continue
			}
		} else if !isSecret(strings.ToUpper(name), value) {
			continue
		}
		if len(value) >= shortest {
			forms = append(forms, value, url.QueryEscape(value), base64.StdEncoding.EncodeToString([]byte(value)))
		}
		for line := range strings.Lines(value) {
			if line = strings.TrimSpace(line); len(line) >= shortest {
				forms = append(forms, line)
			}
		}
	}
	return forms
}

func isSecret(name, value string) bool {
	if !secretName.MatchString(name) {
		return random(value) && !publicName.MatchString(name)
	}
	if strings.HasPrefix(value, "/") { // it may only say where a secret is kept, as SSH_AUTH_SOCK does
		_, err := os.Stat(value)
		return err != nil
	}
	return true
}

// random tells a token from a name or a path by its digits, and by its letters of both cases or its lack of breaks.
func random(value string) bool {
	mixed := value != strings.ToLower(value) && value != strings.ToUpper(value)
	return len(value) >= shortestRandom && oneWord.MatchString(value) && strings.ContainsAny(value, "0123456789") &&
		(mixed || unbroken.MatchString(value))
}

// jsonString matches a string, and takes the colon along if the string is a key.
var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*":?`)

// MaskAll returns v with every string that its JSON holds masked. If anything is
// masked, the result is a copy, which lacks the fields that JSON leaves out.
func MaskAll[T any](v T) (T, error) {
	data, err := json.Marshal(v)
	if err != nil {
		return v, err
	}
	mask, changed := masker(), false
	data = jsonString.ReplaceAllFunc(data, func(literal []byte) []byte {
		var text string
		if json.Unmarshal(literal, &text) != nil { // a key
			return literal
		}
		if masked := mask(text); masked != text {
			changed = true
			literal, _ = json.Marshal(masked) // a string always has a JSON form
		}
		return literal
	})
	if !changed {
		return v, nil
	}
	var masked T
	err = json.Unmarshal(data, &masked)
	return masked, err
}
