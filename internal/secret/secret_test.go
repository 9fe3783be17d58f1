package secret

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestURL(t *testing.T) {
	for address, want := range map[string]string{
		"https://me:pw@example.org/app":         "https://example.org/app",
		"https://token@example.org:8443/a@b":    "https://example.org:8443/a@b",
		"https://me@corp.org:pw@example.org/a":  "https://example.org/a",
		"https://me:1234@example.org/app":       "https://example.org/app",
		"https://example.org:8443/@scope/app":   "https://example.org:8443/@scope/app",
		"https://[::1]:8443/@scope/app":         "https://[::1]:8443/@scope/app",
		"https://example.org/app?token=abc":     "https://example.org/app",
		"ssh://git@example.org/app":             "ssh://git@example.org/app",
		"ssh://git@example.org:22/app":          "ssh://git@example.org:22/app",
		"git+ssh://git:pw@example.org/app":      "git+ssh://git@example.org/app",
		"git@example.org:app.git":               "git@example.org:app.git",
		"file:///srv/a@b":                       "file:///srv/a@b",
		"/srv/what?/a:b@c":                      "/srv/what?/a:b@c",
		"helper::https://me:pw@example.org/app": "helper::https://example.org/app",
	} {
		if got := URL(address); got != want {
			t.Errorf("%s gave %s, want %s", address, got, want)
		}
	}
}

func TestNoPasswordSurvives(t *testing.T) {
	r, letters := rand.New(rand.NewPCG(1, 2)), []rune(`^{|%é@/?#:\"'&=[]0aZ`)
	for range 2000 {
		password := ""
		for range 1 + r.IntN(8) {
			password += string(letters[r.IntN(len(letters))])
		}
		if strings.HasPrefix(strings.TrimLeft(password, "0"), "/") && password[0] == '0' {
			continue // that is a port and a path
		}
		address := "https://me:" + password + "@example.org/app"
		if got := URL(address); got != "https://example.org/app" {
			t.Fatalf("%s gave %s", address, got)
		}
	}
}

func TestMask(t *testing.T) {
	for name, value := range map[string]string{
		"CI_JOB_TOKEN": "abc+def/ghi", "db_password": "swordfish", "ODD_NAME": "xk_4fQ9zLw27TbVn81RsYd0",
		"SIGNING_KEY": "first line of it\nsecond line of it", "https_proxy": "http://me:letmein@proxy:3128",
		"USE_AUTH": "true", "COMMIT": "0123456789abcdef0123456789abcdef01234567", "KEYBOARD": "dvorak",
		"ODDER": "9f8e7d6c5b4a39281706f5e4", "TOKEN_FILE": t.TempDir(),
	} {
		t.Setenv(name, value)
	}
	for text, want := range map[string]string{
		"+ curl -H 'Token: abc+def/ghi' x?t=abc%2Bdef%2Fghi": "+ curl -H 'Token: ***' x?t=***",
		"swordfish c3dvcmRmaXNo xk_4fQ9zLw27TbVn81RsYd0":     "*** *** ***",
		"9f8e7d6c5b4a39281706f5e4":                           "***",
		"https://host/a?v=1&private_token=abc failed":        "https://host/a?v=1&private_token=*** failed",
		"> second line of it; refused: letmein":              "> ***; refused: ***",
		"GET https://me:p/w^@host/a and https://t@host/b":    "GET https://***@host/a and https://***@host/b",

		"true dvorak 0123456789abcdef0123456789abcdef01234567 http://host:80/@scope/x": "",
	} {
		if got := Mask(text); got != want && (want != "" || got != text) {
			t.Errorf("%q gave %q", text, got)
		}
	}
	if got := MaskLogin("no host 'tail@host' in https://me:head@tail@host/", "https://me:head@tail@host/"); got !=
		"no host '***@host' in https://host/" {
		t.Error(got)
	}
}

func TestMaskAllTouchesOnlyValues(t *testing.T) {
	t.Setenv("A_TOKEN", "123456")
	t.Setenv("B_TOKEN", `a"<b>\c`)
	type event struct {
		Count int               `json:"count"`
		Texts map[string]string `json:"texts"`
	}
	got, err := MaskAll(event{123456, map[string]string{"123456": `saw 123456 and a"<b>\c`}})
	if err != nil || got.Count != 123456 || got.Texts["123456"] != "saw *** and ***" {
		t.Error(got, err)
	}
}
