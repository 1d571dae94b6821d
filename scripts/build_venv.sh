#!/usr/bin/env bash
# Build or upgrade a virtual environment with uv, for the Makefile and the Dockerfile.
#
#   build_venv.sh FOLDER ARGUMENTS_OF_UV_PIP_INSTALL...
#
# Its Python is $PYTHON if that is set, else that of the sourced ROS, else that of .python-version.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
venv=$1
shift

fail() {
  echo "$*" >&2
  exit 1
}

# In this folder a pyenv shim fails, unless pyenv has the Python that .python-version names.
from_outside() (
  cd / && "$@"
)

# The uv on the PATH, or else one that pip puts in .tools.
find_uv() {
  local own="$root/.tools/bin/uv" candidate python
  for candidate in "$(command -v uv)" "$own"; do
    if "$candidate" --version &>/dev/null; then
      echo "$candidate"
      return
    fi
  done
  echo "Installing uv into $root/.tools" >&2
  for python in python3 /usr/bin/python3; do
    if install_uv "$python" >&2; then
      echo "$own"
      return
    fi
  done
  fail "uv could not be installed. Check the network, and install uv, python3-pip or python3-venv."
}

install_uv() {
  local python=$1
  if ! from_outside "$python" -m pip --version &>/dev/null; then
    from_outside "$python" -m venv --clear "$root/.tools/pip" &>/dev/null || return 1
    python="$root/.tools/pip/bin/python"
  fi
  # uv is one binary, which does not need the Python that installs it.
  PIP_REQUIRE_VIRTUALENV=false PIP_USER=false PIP_ROOT_USER_ACTION=ignore \
    from_outside "$python" -m pip install \
    --quiet --upgrade --ignore-requires-python --only-binary uv --target "$root/.tools" uv
}

# rclpy is compiled for one Python. That is usually the one in the first line of `ros2`.
find_ros_python() {
  local first_line="" python
  local show_path='import rclpy, sys; print(sys._base_executable)'
  if command -v ros2 >/dev/null; then
    read -r first_line <"$(command -v ros2)"
  fi
  for python in "${first_line#\#!}" /usr/bin/python3 python3; do
    if from_outside "$python" -c "$show_path" 2>/dev/null; then
      return
    fi
  done
  fail "No Python here can import the rclpy of ROS $ROS_DISTRO. Name it: make PYTHON=/its/path"
}

version_of() {
  "$1" -c 'import sys; print("%d.%d" % sys.version_info[:2])'
}

uv=$(find_uv)
venv_options=()
install_options=()

if [[ -n ${ROS_DISTRO:-} && -n ${AMENT_PREFIX_PATH:-} ]]; then
  sees_system=true
  venv_options=(--system-site-packages)
  python=${PYTHON:-$(find_ros_python)}
  if ! "$python" -c 'import sys; sys.exit(sys.version_info < (3, 12))'; then
    fail "ROS $ROS_DISTRO has Python $(version_of "$python"), and trgail needs 3.12. Use Jazzy or later."
  fi
  # ROS's messages are compiled against its NumPy, and fail on another major version.
  numpy_major=$("$python" -c 'import numpy; print(numpy.__version__.split(".")[0])')
  install_options=("numpy==$numpy_major.*")
  if [[ $numpy_major == 1 ]]; then
    install_options+=(--constraints "$root/scripts/numpy1-constraints.txt")
  fi
else
  sees_system=false
  request=${PYTHON:-$(<"$root/.python-version")}
  if ! python=$("$uv" python find --system "$request" 2>/dev/null); then
    "$uv" python install --no-bin "$request" ||
      fail "Python $request is not here, and could not be downloaded. Install it, and run make again."
    python=$("$uv" python find --system "$request")
  fi
fi

if [[ -e $venv ]]; then
  if grep -qs "^include-system-site-packages = $sees_system" "$venv/pyvenv.cfg"; then
    present=$(version_of "$venv/bin/python" 2>/dev/null || true)
  elif compgen -G "$venv/ready-*" >/dev/null; then
    fail "$venv was built for the other kind of ROS, sourced or wheels. Remove it and run make again."
  fi
  if [[ ${present:-} != "$(version_of "$python")" ]]; then
    echo "$venv does not fit Python $(version_of "$python"). It is now $venv.old, which you can delete."
    mv --no-target-directory --backup=numbered "$venv" "$venv.old"
  fi
fi
if [[ ! -e $venv ]]; then
  "$uv" venv --quiet --no-project --python "$python" "${venv_options[@]}" "$venv"
fi

echo "Installing trgail and its libraries into $venv, on Python $(version_of "$python")"
# Without bytecode each node would compile torch as it starts, if it may not write to $venv.
"$uv" pip install --quiet --upgrade --compile-bytecode --python "$venv/bin/python" \
  "${install_options[@]}" "$@"
