package needs

import (
	"context"
	"slices"
	"strings"

	"github.com/slowsince/slowsince/internal/process"
)

// namesakes are programs that are often timed, that a guest lacks, and whose package has their name
// in every release of the catalogue.
var namesakes = strings.Fields(`bc brotli bzip2 cmake curl dc file gawk git jq ksh lua5.4 luajit lz4 m4 make
	openssl patch pigz pypy3 python3 rsync ruby sqlite3 tree unzip wget zip zsh zstd`)

// packaged are such programs whose packages have other names.
var packaged = map[string][]string{
	"python": {"python-is-python3"}, "node": {"nodejs"}, "nodejs": {"nodejs"}, "php": {"php-cli"}, "lua": {"lua5.4"},
	"java": {"default-jre-headless"}, "javac": {"default-jdk-headless"}, "tclsh": {"tcl"}, "Rscript": {"r-base-core"},
	"gcc": {"gcc", "libc6-dev"}, "cc": {"gcc", "libc6-dev"}, "g++": {"g++"}, "c++": {"g++"}, "clang": {"clang"},
	"xz": {"xz-utils"}, "unxz": {"xz-utils"}, "xzcat": {"xz-utils"}, "bunzip2": {"bzip2"}, "bzcat": {"bzip2"},
	"unzstd": {"zstd"}, "zstdcat": {"zstd"}, "rg": {"ripgrep"}, "ag": {"silversearcher-ag"}, "fdfind": {"fd-find"},
	"mlr": {"miller"}, "xmllint": {"libxml2-utils"}, "xxd": {"xxd"},
}

// Packages returns the Debian packages that a well-known program needs, and nothing for any other.
func Packages(program string) []string {
	if slices.Contains(namesakes, program) {
		return []string{program}
	}
	return packaged[program]
}

// PackageOnHost returns the package that holds a program on this host, or "" if dpkg cannot say.
func PackageOnHost(ctx context.Context, program string) string {
	// dpkg knows a file by one of these, and fails for the others.
	for _, folder := range []string{"/usr/bin/", "/bin/", "/usr/sbin/", "/sbin/"} {
		out, err := process.Output(ctx, "dpkg-query", "--search", folder+program)
		if name, _, _ := strings.Cut(out, ":"); err == nil && !strings.Contains(name, " ") {
			return name
		}
	}
	return ""
}
