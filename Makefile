# `make train ARGS="--task striker"` passes options on to `trgail train`.
# `make setup PYTHON=python3.13` builds .venv on another Python than the usual one.
BIN := .venv/bin
PYTHON :=

# From so few demos the clone is poor, so the run shows what TRGAIL adds.
DEFAULT_TRAINING := --demo-count 2

# A sourced ROS brings its own rclpy, and the wheels crash beside it.
ifneq ($(and $(ROS_DISTRO),$(AMENT_PREFIX_PATH)),)
READY := .venv/ready-for-$(ROS_DISTRO)
EXTRAS := dev,ray
else
READY := .venv/ready-for-wheels
EXTRAS := dev,ray,ros
endif

.PHONY: setup train test mypy pytest

setup: $(READY)

train: $(READY)
	@$(BIN)/trgail train $(or $(ARGS),$(DEFAULT_TRAINING))

# The tests start hundreds of processes, which would each compile the source if told to keep no bytecode.
test: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/python -m compileall -q src
	@$(MAKE) --no-print-directory --jobs 2 --keep-going mypy pytest

mypy: $(READY)
	nice $(BIN)/python -m mypy

# Three workers fill two cores, since one of them runs the real-time tests, which mostly wait.
pytest: $(READY)
	$(BIN)/python -m pytest --numprocesses 3 --dist loadgroup $(ARGS)

$(READY): pyproject.toml .python-version scripts/build_venv.sh scripts/numpy1-constraints.txt
	@PYTHON='$(PYTHON)' bash scripts/build_venv.sh .venv --editable '.[$(EXTRAS)]'
	@rm -f .venv/ready-*
	@touch $@
