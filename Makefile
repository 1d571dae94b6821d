# `make train ARGS="--task striker"` passes options on to `trgail train`.
PYTHON ?= python3
BIN := .venv/bin

# A sourced ROS brings its own rclpy, and the wheels crash beside it.
ifneq ($(and $(ROS_DISTRO),$(AMENT_PREFIX_PATH)),)
READY := .venv/ready-for-sourced-ros
VENV_OPTIONS := --system-site-packages
EXTRAS := dev,ray
else
READY := .venv/ready-with-ros-wheels
EXTRAS := dev,ray,ros
endif

.PHONY: setup train test

setup: $(READY)

train: $(READY)
	@$(BIN)/trgail train $(ARGS)

test: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/python -m mypy
	$(BIN)/lint-imports
	$(BIN)/python -m pytest --numprocesses 2 --dist worksteal $(ARGS)

$(READY): pyproject.toml
	@if [ ! -e $@ ] && ls .venv/ready-* >/dev/null 2>&1; then \
	  echo ".venv was built for the other kind of ROS, sourced or wheels. Remove it and run make again." >&2; \
	  exit 1; \
	fi
	$(PYTHON) -m venv $(VENV_OPTIONS) .venv
	$(BIN)/pip install --quiet torch==2.13.0
	$(BIN)/pip install --quiet --editable '.[$(EXTRAS)]'
	touch $@
