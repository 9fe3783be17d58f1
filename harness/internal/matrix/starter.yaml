# A slowsince matrix file: one line of releases, and what to time on each.
#
#   slowsince validate                # check this file and print the plan
#   slowsince run --out results/a     # boot the releases and measure
#   slowsince explain results/a       # find out why a step is there
#
# As it stands, it finds a real slowdown in Debian. Each commented block works
# once its "# " is taken off. The manual's docs/matrix-file.md has every key.
version: 1

# "instructions" repeats closely even on a busy host, but is blind to caches,
# disks and parallelism. "wall" is real time.
clock: instructions

# The smallest change worth reporting.
threshold: 5%

# Oldest first. "slowsince images list" shows what can be named here.
releases:
  - debian/bullseye
  - debian/bookworm
  - debian/trixie
  # - name: patched                      # a release with changes of your own
  #   image: debian/trixie
  #   files: {/usr/bin/ls: ./build/ls}   # guest path: host file or folder

workloads:
  # Built in: "ls -l" on files that each have another owner. Its control lists
  # as many files with one owner.
  - use: multi-uid-ls
    params: {users: 1000}

  # - name: sort                         # any shell command can be a workload
  #   params: {n: [50000, 100000]}       # a list is a sweep; scripts see $n
  #   size: n                            # what "explain" may vary
  #   setup: seq "$n" > /tmp/numbers     # once, untimed
  #   run: sort -R /tmp/numbers          # timed
  #   control: sort /tmp/numbers         # timed too: the same without the suspect
  #   verify: test "$(wc -l < "$SLOWSINCE_OUTPUT")" -eq "$n"

# variants:                              # each release is also measured with this change
#   - name: nss-compat
#     setup: "echo 'passwd: compat' > /etc/nsswitch.conf"

# known:                                 # slowdowns that "slowsince check" lets pass
#   - {workload: multi-uid-ls, from: bullseye, to: bookworm, max_ratio: 1.5}
