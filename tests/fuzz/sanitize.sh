#!/usr/bin/env bash
# Runs the fuzzers' seeded pass and the tests against a core built with AddressSanitizer and UBSan.
# Give it the Python that has the package and its test extra: sanitize.sh .venv/bin/python
# `quick` as a second argument, as in CI, keeps the faster tests that feed the core raw bytes.
set -euo pipefail
python=$(realpath --no-symlinks "$(command -v "$1")")
compiler=${CXX:-clang++-19}
build=build/asan
markers="not no_sanitizer"
runs=600
folders=(tests)
if [[ ${2:-} == quick ]]; then
  markers+=" and not long and not slow_sanitized"
  runs=100
  folders=(tests/model tests/sources tests/verify)
  export TFLITE_ANALYZER_SHARED=$PWD/$build/no-corpus PYTEST_ADDOPTS=-rfE
fi

tests/fuzz/build.sh
"$python" tests/fuzz/run.py $build --runs $runs &
fuzzers=$!
trap 'kill $fuzzers 2>/dev/null || true' EXIT

"$python" -m pip install -q pybind11
cmake -S . -B $build --log-level=WARNING -DTFA_PYTHON=ON -U 'CMAKE_DISABLE_FIND_PACKAGE_*' \
  -DPython_EXECUTABLE="$python" -Dpybind11_DIR="$("$python" -m pybind11 --cmakedir)"
cmake --build $build --target _core -j "$(nproc)" -- --quiet

# The installed package, with the instrumented core in place of its own.
installed=$("$python" -c 'import tflite_analyzer; print(tflite_analyzer.__path__[0])')
rm -rf $build/site && mkdir $build/site && cp -r "$installed" $build/site
cp $build/_core.*.so $build/site/tflite_analyzer
runtimes="$("$compiler" -print-file-name="libclang_rt.asan-$(uname -m).so")"
runtimes+=" $("$compiler" -print-file-name=libstdc++.so)"
PYTHONPATH=$PWD/$build/site LD_PRELOAD=$runtimes ASAN_OPTIONS=detect_leaks=0 \
  "$python" -m pytest -q -n auto --capture=sys -m "$markers" "${folders[@]}"
wait $fuzzers
