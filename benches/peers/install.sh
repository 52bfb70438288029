#!/usr/bin/env bash
# Install and build the peers in DIR. Needs CPython 3.11, cargo, gcc and g++,
# and for deSolve micromamba.
set -euo pipefail
[ $# -eq 1 ] || { echo "usage: install.sh DIR" >&2; exit 2; }
here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1/scratch"
dir=$(cd "$1" && pwd)

python3 -m venv "$dir/venv"
"$dir/venv/bin/pip" install -q --only-binary heyoka -r "$here/requirements.txt"

if command -v micromamba >/dev/null; then
    [ -x "$dir/r/bin/Rscript" ] ||
        micromamba create -q -y -p "$dir/r" -c conda-forge r-base=4.4 r-desolve=1.42
    gcc -O3 -march=native -fno-math-errno -shared -fPIC -I "$dir/r/lib/R/include" \
        "$here/r/models.c" -o "$dir/scratch/models.so" -lm
fi

cp -r --no-preserve=mode "$here/rust" "$dir/"
cd "$dir/rust"
export CARGO_TARGET_DIR="$dir/target"
RUSTFLAGS="-C target-cpu=native" cargo build -q --release
cargo build -q -p differential-equations # the library that cold_start links to
echo "peers installed in $dir"
