#!/bin/bash
# Runs the package with its rings through the real picamera2, on libcamera's virtual pipeline.
#
#   sudo tools/appliance/stream.sh [SECONDS]
# shellcheck source=tools/appliance/root.sh
source "$(dirname "$0")/root.sh"

fresh_root 60
printf 'buzzer.enabled = false\nspeaker.enabled = false\n' >"$root/tmp/silent.toml"
# shellcheck disable=SC2016
inside "$root" bash -ec 'dpkg --install /new.deb
    lidwatch run --config /tmp/silent.toml >/tmp/events.jsonl &
    trap "kill $!" EXIT
    until [[ -s /tmp/events.jsonl ]]; do kill -0 $!; sleep 1; done
    for _ in first second; do sleep $(($1 / 2 + 1)); grep VmRSS "/proc/$!/status"; done
    python3 -B /mnt/judge.py /tmp/events.jsonl "$1" 60' bash "${1:-600}"
