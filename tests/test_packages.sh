#!/bin/bash
# Installs polyvis as its users do, each time into a new venv outside the checkout: with pip from the sources, and
# as a repaired wheel. Each must render a model and cast rays.
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset PYTHONPATH POLYVIS_LIBRARY

try() {
    python3 -m venv "$1"
    "$1/bin/pip" install --quiet --disable-pip-version-check "$2"
    "$1/bin/polyvis" render "$root/examples/demo.nff" --size 64x48 -o "$1.png"
    "$1/bin/python" - "$root/examples/demo.nff" <<'PYTHON'
import sys
import polyvis as pv

assert pv.__file__.startswith(sys.prefix)
scene = pv.load(sys.argv[1])
camera = pv.Camera.fit(scene, size=(64, 48))
image = scene.render(camera)
image.save("python.png")
hits = scene.intersect(*camera.rays())
assert image.color.std() > 10 and (hits.face >= 0).any() and (hits.face == image.face).mean() > 0.99
PYTHON
    echo "$1: rendered a model and cast rays"
}

try from-sources "$root"

"$root/scripts/make-wheel" wheels
size=$(stat -c %s wheels/*.whl)
echo "$(basename wheels/*.whl): $size bytes"
[ "$size" -lt 5000000 ]
try from-wheel wheels/*.whl

# Whatever the wheel loads from outside itself must be part of every Linux: the C library, or zlib.
outside=$(find from-wheel -type f \( -name libpolyvis.so -o -path '*.scripts/polyvis' \) -exec ldd {} + | grep '=>' |
    grep -v -e "$scratch" -e '=> from-wheel' | grep -Ev '^\s*lib(c|m|dl|pthread|z)\.so' || true)
[ -z "$outside" ] || { echo "The wheel needs system libraries: $outside" >&2; exit 1; }
