# Build from the repository's root: docker compose -f docker/compose.yaml build
FROM ros:jazzy-ros-base

SHELL ["/bin/bash", "-o", "pipefail", "-c"]

# ROS's repository keeps only the newest version of each package, so none can be pinned.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends python3-venv ros-jazzy-control-msgs \
    && rm -rf /var/lib/apt/lists/*

# ROS's own Python packages stay visible, and their NumPy is 1.26.
RUN python3 -m venv --system-site-packages /opt/venv \
    && /opt/venv/bin/pip install --no-cache-dir torch==2.13.0 --index-url https://download.pytorch.org/whl/cpu

WORKDIR /opt/trgail
COPY . source/
RUN /opt/venv/bin/pip install --no-cache-dir "numpy<2" ./source \
    && . /opt/ros/jazzy/setup.bash \
    && /opt/venv/bin/python -m colcon build --base-paths source/src \
    && rm -rf build log

ENV PATH=/opt/venv/bin:$PATH HOME=/tmp
WORKDIR /data
ENTRYPOINT ["/bin/bash", "-c", ". /opt/trgail/install/setup.bash && exec \"$@\"", "trgail"]
CMD ["ros2", "launch", "trgail_ros", "train.launch.py"]
