# The workload of FreeBSD PR i386/108961: "ls -l" on a directory in which each
# file has another owner. The control lists as many files that are all nobody's.
name: multi-uid-ls
params: {users: 1000}
size: users
timeout: 600s
setup: |
  # One pass over the password file: adding users one by one takes minutes.
  # The uids start above nobody's, which is 65534, only if they have to.
  first=10000
  [ "$users" -le 50000 ] || first=70000
  if [ "$SLOWSINCE_OS" = freebsd ]; then
    file=/etc/master.passwd fields='*:%d:65534::0:0:'
  else
    file=/etc/passwd fields='x:%d:65534:'
  fi
  awk -v n="$users" -v first="$first" -v fields="$fields" \
    'BEGIN { for (i = 0; i < n; i++) printf "u%d:" fields ":/:/bin/sh\n", i, first + i }' >> "$file"
  [ "$SLOWSINCE_OS" != freebsd ] || pwd_mkdb -p "$file"
  # All files share one group, or group look-ups would be timed too.
  "$SLOWSINCE_AGENT" fill /var/tmp/many-owners "$users" "$first" 1 65534
  "$SLOWSINCE_AGENT" fill /var/tmp/one-owner "$users" "$(id -u nobody)" 0 65534
run: ls -l /var/tmp/many-owners
control: ls -l /var/tmp/one-owner
verify: |
  names=$(awk '$3 ~ /^u[0-9]+$/ && !seen[$3]++ { n++ } END { print n + 0 }' "$SLOWSINCE_OUTPUT")
  [ "$names" -eq "$users" ] || { echo "the listing shows $names names, not $users" >&2; exit 1; }
