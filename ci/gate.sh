#!/usr/bin/env bash
# What a CI job calls: ci/gate.sh TARGET [ARGUMENT]
#
# It succeeds only on status 0 and a fresh, passing verdict. Status alone will
# not do: `go tool mage` exits 0 on SIGTERM, and a compiled binary on a bad flag.
set -euo pipefail

if [ $# -eq 0 ]; then
	echo "usage: $0 TARGET [ARGUMENT], such as: $0 verify" >&2
	exit 2
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
binary=$scratch/quorumgate
clone=$(cd "$(dirname "$0")/.." && pwd)
go -C "$clone" tool mage -compile "$binary"
if [ ! "$clone" -ef . ]; then # for the commands that reports suggest
	printf -v QUORUMGATE_COMMAND 'go -C %q tool mage -d magefiles -w "%s"' "$clone" "\$PWD"
	export QUORUMGATE_COMMAND
fi

# Each verdict is a new file of a new run, so its inode or its checksum differs from the last one's.
verdict=$("$binary" results)/verdict.json
fingerprint() { ls -i -- "$verdict" && cksum <"$verdict"; }
before=$(fingerprint 2>/dev/null || true)

# In the background, so that a signal to this script reaches the run, which then cleans up.
"$binary" "$@" &
run=$!
interrupted=false
trap 'interrupted=true; kill -TERM "$run" 2>/dev/null || true' HUP INT TERM
while :; do
	wait "$run" && status=0 || status=$?
	kill -0 "$run" 2>/dev/null || break
done

refuse() {
	echo "gate: $1" >&2
	exit 1
}
if $interrupted && [ "$status" -ne 3 ]; then
	refuse "interrupted"
elif [ "$status" -ne 0 ]; then
	exit "$status"
elif [ ! -f "$verdict" ] || [ "$(fingerprint)" = "$before" ]; then
	refuse "the status is 0, but this run wrote no verdict; name a target that gives one, such as verify"
elif ! grep -q '^  "verdict": "pass",$' -- "$verdict"; then
	refuse "the status is 0, but the verdict is no pass"
fi
