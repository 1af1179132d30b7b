#!/usr/bin/env bash
# Installs the committed project from a wheel and from a git URL, and runs the demo from each.
set -euo pipefail
checkout=$(git rev-parse --show-toplevel)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

python3 -m pip wheel -q --no-deps --wheel-dir dist "git+file://$checkout"
for requirement in dist/*.whl "git+file://$checkout"; do
    python3 -m venv --clear venv
    venv/bin/pip install -q "$requirement"
    venv/bin/lidwatch demo >demo.txt
    grep -qi microsleep demo.txt
    echo "The demo runs from $requirement"
done
