name: Release

on:
  workflow_dispatch:
  pull_request:
    paths: [.github/workflows/release.yml, CMakeLists.txt, pyproject.toml, third_party/**, tools/**]
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  linux:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # pip clones this checkout
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: |
            3.10
            3.11
            3.12
            3.13
            3.14
      - run: sudo apt-get update && sudo apt-get install -y flatbuffers-compiler libflatbuffers-dev
      - run: pipx run nox -s wheels installs
      - uses: actions/upload-artifact@v4
        with:
          name: dist-${{ matrix.os }}
          path: dist/*.whl
          if-no-files-found: error
      - if: runner.arch == 'X64'
        uses: actions/upload-artifact@v4
        with:
          name: dist-source
          path: dist/*.tar.gz
          if-no-files-found: error

  macos-windows:
    needs: linux
    strategy:
      fail-fast: false
      matrix:
        os: [macos-15-intel, macos-15, windows-2025, windows-11-arm]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: dist-source
      - uses: actions/checkout@v5
        with:
          repository: google/flatbuffers
          ref: v25.12.19
          path: flatbuffers
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - name: Install FlatBuffers
        run: |
          cmake -S flatbuffers -B flatbuffers/out -DCMAKE_BUILD_TYPE=Release -DFLATBUFFERS_BUILD_TESTS=OFF
          cmake --build flatbuffers/out --config Release --parallel 3
          cmake --install flatbuffers/out --config Release --prefix "$RUNNER_TEMP/flatbuffers"
          echo "$RUNNER_TEMP/flatbuffers/bin" >> "$GITHUB_PATH"
      - run: python -m pip install cibuildwheel==4.4.0
      - run: python -m cibuildwheel --output-dir dist ./*.tar.gz
      - uses: actions/upload-artifact@v4
        with:
          name: dist-${{ matrix.os }}
          path: dist/*.whl
          if-no-files-found: error

  publish:
    if: github.event_name == 'push'
    needs: [linux, macos-windows]
    runs-on: ubuntu-24.04
    environment: pypi
    permissions:
      id-token: write # trusted publishing: there is no stored token
    steps:
      - uses: actions/download-artifact@v5
        with:
          pattern: dist-*
          path: dist
          merge-multiple: true
      - name: Check that the tag is the version
        run: test -f "dist/tflite_analyzer-${GITHUB_REF_NAME#v}.tar.gz"
      - uses: pypa/gh-action-pypi-publish@release/v1
