package container

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/slowsince/slowsince/internal/seq"
)

// An account is whom a container's commands run as.
type account struct {
	uid, gid   string
	groups     []string
	name, home string
}

// rowsOf splits /etc/passwd or /etc/group, and leaves out lines with too few fields.
func rowsOf(file string, fields int) (rows [][]string) {
	for line := range strings.Lines(file) {
		if row := strings.Split(strings.TrimSpace(line), ":"); len(row) >= fields && isID(row[2]) {
			rows = append(rows, row)
		}
	}
	return rows
}

func isID(text string) bool {
	_, err := strconv.ParseUint(text, 10, 31)
	return err == nil
}

// lookUp reads USER[:GROUP] as a container engine does. A number needs no entry, and a group that is given is
// the only one.
func lookUp(user, passwd, group string) (account, error) {
	who, with, _ := strings.Cut(user, ":")
	if who == "" || who == "root" {
		who = "0"
	}
	find := func(rows [][]string, key string) []string {
		return seq.Find(rows, func(row []string) bool { return row[0] == key || row[2] == key })
	}
	a := account{uid: who, gid: "0", name: who, home: "/"}
	switch row := find(rowsOf(passwd, 6), who); {
	case row != nil && isID(row[3]):
		a = account{uid: row[2], gid: row[3], name: row[0], home: cmp.Or(row[5], "/")}
	case who == "0":
		a.name, a.home = "root", "/root"
	case !isID(who):
		return a, fmt.Errorf(`its /etc/passwd has no user %.64q; name another with the release's key "user"`, who)
	}
	groups := rowsOf(group, 4)
	switch row := find(groups, with); {
	case with == "":
		for _, row := range groups {
			if slices.Contains(strings.Split(row[3], ","), a.name) {
				a.groups = append(a.groups, row[2])
			}
		}
	case row != nil:
		a.gid = row[2]
	case isID(with):
		a.gid = with
	default:
		return a, fmt.Errorf("its /etc/group has no group %.64q", with)
	}
	return a, nil
}
