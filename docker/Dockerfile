# Build from the repository's root: docker compose -f docker/compose.yaml build
ARG ROS_DISTRO=lyrical
FROM ros:${ROS_DISTRO}-ros-base

SHELL ["/bin/bash", "-o", "pipefail", "-c"]

# ROS's repository keeps only the newest version of each package, so none can be pinned.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends python3-venv libegl1 libgl1-mesa-dri \
        "ros-${ROS_DISTRO}-control-msgs" "ros-${ROS_DISTRO}-tf2-msgs" \
    && rm -rf /var/lib/apt/lists/*

WORKDIR /opt/trgail
COPY . source/
# As `make setup` does with a ROS sourced, but with the build of torch that has no CUDA.
# hadolint ignore=SC1090
RUN . "/opt/ros/${ROS_DISTRO}/setup.bash" \
    && UV_TORCH_BACKEND=cpu UV_NO_CACHE=1 UV_COMPILE_BYTECODE=1 PIP_NO_CACHE_DIR=1 \
        bash source/scripts/build_venv.sh /opt/venv './source[colcon]' \
    && /opt/venv/bin/python -m colcon build --base-paths source/src \
    && rm -rf build log source/.tools

ENV PATH=/opt/venv/bin:$PATH HOME=/tmp
WORKDIR /data
ENTRYPOINT ["/bin/bash", "-c", ". /opt/trgail/install/setup.bash && exec \"$@\"", "trgail"]
CMD ["ros2", "launch", "trgail_ros", "train.launch.py"]
