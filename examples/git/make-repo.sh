#!/bin/sh
# Makes the repository that examples/git.yaml searches: 16 commits of a program
# that drops repeated lines. One of them makes it slow.
set -eu
cd "$(dirname "$0")"
git init --quiet app.new
cd app.new
git config user.name "An Example"
git config user.email example@example.org
git config commit.gpgSign false
git config tag.gpgSign false

for n in 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16; do
	case $n in
	1) cp ../../builds/v2.awk dedupe.awk && subject="Drop repeated lines" ;;
	11) cp ../../builds/v3.awk dedupe.awk && subject="Keep the lines in a list" ;;
	*) echo "Note $n" >>NOTES && subject="Add note $n" ;;
	esac
	git add .
	git commit --quiet --no-verify -m "$subject"
done
git tag v1.0 HEAD~15
git tag v2.0

cd ..
rm -rf app
mv app.new app
echo "Made $PWD/app."
