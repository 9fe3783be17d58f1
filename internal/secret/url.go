package secret

import (
	"regexp"
	"strings"
)

var (
	// The login is all up to the last "@", since people do not escape their passwords, and a URL parser then gives
	// up or takes a part of the password for the host. An "@" in the path is told by a host without a password.
	withLogin = regexp.MustCompile(`(?s)^([\w+.:-]+://)([^/:@\[]*:(?:\d*[^\d/]|/).*|[^/]*)@(.*)$`)
	overSSH   = regexp.MustCompile(`(?i)ssh(\+git)?://$`)
)

// split returns what stands before the login of a URL, the login, and what follows its "@".
func split(address string) (scheme, login, rest string) {
	if m := withLogin.FindStringSubmatch(address); m != nil {
		return m[1], m[2], m[3]
	}
	return "", "", address
}

// URL returns an address without its login and its query, where tokens also travel. An SSH address keeps its
// user, which is no secret and without which it names another place. What is no URL is returned as it is.
func URL(address string) string {
	if !strings.Contains(address, "://") {
		return address
	}
	scheme, login, rest := split(address)
	if user, _, _ := strings.Cut(login, ":"); user != "" && overSSH.MatchString(scheme) {
		scheme += user + "@"
	}
	rest, _, _ = strings.Cut(rest, "?")
	return scheme + rest
}

// MaskLogin hides an address's login in what a program said of that address. A program that misreads the address
// quotes pieces of the password as if they were a host or a port, so each piece is hidden too.
func MaskLogin(text, address string) string {
	text = strings.ReplaceAll(text, address, URL(address))
	scheme, login, _ := split(address)
	if _, password, both := strings.Cut(login, ":"); both || overSSH.MatchString(scheme) {
		login = password
	}
	for _, piece := range strings.FieldsFunc(login, func(c rune) bool { return strings.ContainsRune(":@/?#", c) }) {
		if len(piece) > 2 { // a shorter one says nothing, and is part of many words
			text = strings.ReplaceAll(text, piece, Hidden)
		}
	}
	return Mask(text)
}
