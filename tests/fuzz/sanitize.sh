#!/usr/bin/env bash
# Builds the core with AddressSanitizer and UBSan, then runs the fuzzers' seeded pass and the tests.
# Run it with the Python that has the package and its test extra: sanitize.sh .venv/bin/python
set -euo pipefail
python=$(command -v "$1")
compiler=${CXX:-clang++-19}
build=build/asan

"$python" -m pip install -q pybind11 ninja cmake
PATH=$(cd "$(dirname "$python")" && pwd):$PATH
python=$(command -v "$(basename "$python")")
cmake -S . -B $build -G Ninja -DCMAKE_CXX_COMPILER="$compiler" -DTFA_SANITIZE=ON -DTFA_UNITY=ON \
  -DPython_EXECUTABLE="$python" -Dpybind11_DIR="$("$python" -m pybind11 --cmakedir)" >/dev/null
cmake --build $build -j "$(nproc)" >$build/log || { cat $build/log; exit 1; }

"$python" tests/fuzz/run.py $build

# The installed package, with the instrumented core in place of its own.
installed=$("$python" -c 'import tflite_analyzer; print(tflite_analyzer.__path__[0])')
rm -rf $build/site && mkdir $build/site && cp -r "$installed" $build/site
cp $build/_core.*.so $build/site/tflite_analyzer
runtimes="$("$compiler" -print-file-name="libclang_rt.asan-$(uname -m).so")"
runtimes+=" $("$compiler" -print-file-name=libstdc++.so)"
# Left out: what spends its time in a browser, a compiler or someone else's runtime.
others='browser or benchmarks or docs or stubs or packaging or mlir or live or litert or micro'
PYTHONPATH=$PWD/$build/site LD_PRELOAD=$runtimes ASAN_OPTIONS=detect_leaks=0 \
  "$python" -m pytest -q -n auto --capture=sys -k "not ($others)"
