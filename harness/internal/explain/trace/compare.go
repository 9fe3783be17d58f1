package trace

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
)

// families join the calls that do one job. A C library that moves from stat to
// statx makes no more calls, but a plain count would rank both at the top.
var families = func() map[string]string {
	family := map[string]string{}
	for _, line := range []string{
		"stat lstat fstat statx newfstatat fstatat fstatat64 stat64 lstat64 fstat64",
		"open openat openat2 creat", "access faccessat faccessat2 eaccess", "readlink readlinkat",
		"read readv pread pread64 preadv preadv2 recv recvfrom recvmsg recvmmsg",
		"write writev pwrite pwrite64 pwritev pwritev2 send sendto sendmsg sendmmsg",
		"accept accept4", "epoll_wait epoll_pwait epoll_pwait2",
		"lseek _llseek", "mmap mmap2", "fcntl fcntl64", "getdents getdents64 getdirentries",
		"fork vfork rfork clone clone3", "wait4 waitpid waitid", "pipe pipe2", "dup dup2 dup3",
		"poll ppoll", "select _newselect pselect6", "nanosleep clock_nanosleep clock_nanosleep_time64",
		"unlink unlinkat", "rename renameat renameat2", "mkdir mkdirat", "futex futex_time64",
		"getxattr lgetxattr fgetxattr", "listxattr llistxattr flistxattr",
	} {
		names := strings.Fields(line)
		for _, name := range names {
			family[name] = names[0]
		}
	}
	return family
}()

const (
	shownCalls = 8
	shownFiles = 3
	// crowd is how many files of one folder, each seldom used, are shown as one.
	crowd = 8
)

// Compare returns the calls whose counts differ most, with the files that the
// difference is on. Those that the slower side makes more of come first.
func Compare(sides [2]*Summary, slow int) []evidence.Call {
	traded := tradedFamilies(sides)
	rows := map[string]*evidence.Call{}
	files := map[string]map[string][2]int64{}
	for i, side := range sides {
		for name, call := range side.Calls {
			family := name
			if traded[families[name]] {
				family = families[name]
			}
			if rows[family] == nil {
				rows[family], files[family] = &evidence.Call{Name: family}, map[string][2]int64{}
			}
			rows[family].Members = append(rows[family].Members, name)
			rows[family].Counts[i] += call.Count
			for file, n := range call.Files {
				counts := files[family][file]
				counts[i] += n
				files[family][file] = counts
			}
		}
	}
	var ranked []evidence.Call
	for _, family := range slices.Sorted(maps.Keys(rows)) {
		row := *rows[family]
		if evidence.Distance(row.Counts) == 0 {
			continue
		}
		slices.Sort(row.Members)
		if row.Members = slices.Compact(row.Members); len(row.Members) == 1 {
			row.Name, row.Members = row.Members[0], nil
		}
		row.Files = mainFiles(files[family], row.Counts)
		ranked = append(ranked, row)
	}
	slices.SortStableFunc(ranked, func(a, b evidence.Call) int {
		return cmp.Compare(evidence.Distance(b.Counts), evidence.Distance(a.Counts))
	})
	ranked = ranked[:min(len(ranked), shownCalls)]
	slices.SortStableFunc(ranked, func(a, b evidence.Call) int {
		return cmp.Compare(b.Counts[slow]-b.Counts[1-slow], a.Counts[slow]-a.Counts[1-slow])
	})
	return ranked
}

// tradedFamilies returns the families in which one call makes up for a twentieth
// or more of what another gains. In the others each call is better named by itself.
func tradedFamilies(sides [2]*Summary) map[string]bool {
	gained, lost := map[string]int64{}, map[string]int64{}
	for name, family := range families {
		var counts [2]int64
		for i, side := range sides {
			if call := side.Calls[name]; call != nil {
				counts[i] = call.Count
			}
		}
		gained[family] += max(counts[1]-counts[0], 0)
		lost[family] += max(counts[0]-counts[1], 0)
	}
	traded := map[string]bool{}
	for family := range gained {
		traded[family] = 20*min(gained[family], lost[family]) > max(gained[family], lost[family])
	}
	return traded
}

// mainFiles returns the files that each hold a tenth or more of a call's difference.
func mainFiles(files map[string][2]int64, total [2]int64) []evidence.Target {
	holdsEnough := func(counts [2]int64) bool {
		return 10*evidence.Distance(counts) >= evidence.Distance(total) &&
			counts[1] > counts[0] == (total[1] > total[0])
	}
	var targets []evidence.Target
	folders, members := map[string][2]int64{}, map[string]int{}
	for file, counts := range files {
		folder := folderOf(file)
		if file != folder && holdsEnough(counts) {
			targets = append(targets, evidence.Target{Path: file, Counts: counts})
			continue
		}
		folders[folder] = [2]int64{folders[folder][0] + counts[0], folders[folder][1] + counts[1]}
		if members[folder]++; file == folder { // the parser has already joined them
			members[folder] += crowd
		}
	}
	for folder, counts := range folders {
		if members[folder] >= crowd && holdsEnough(counts) {
			targets = append(targets, evidence.Target{Path: folder, Counts: counts})
		}
	}
	slices.SortFunc(targets, func(a, b evidence.Target) int {
		return cmp.Or(cmp.Compare(evidence.Distance(b.Counts), evidence.Distance(a.Counts)),
			cmp.Compare(a.Path, b.Path))
	})
	return targets[:min(len(targets), shownFiles)]
}
