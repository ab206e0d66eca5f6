#!/bin/sh
# Stands in for a board: runs a program under qemu, and then prints how many packets it executed.
set -e
log=$(mktemp)
trap 'rm -f "$log"' EXIT
qemu-hexagon -singlestep -d exec,nochain -D "$log" "$1"
echo "packets: $(grep -c '^Trace' "$log")"
