# docker compose -f docker/compose.yaml run --rm train
# ROBOT=fr3 POLICY=runs/franka_push-1 docker compose -f docker/compose.yaml run --rm hardware
# The image has the ROS that your shell has sourced, or else Lyrical. ROS_DISTRO=jazzy picks another.
x-trgail: &trgail
  image: "trgail:${ROS_DISTRO:-lyrical}"
  build:
    context: ..
    dockerfile: docker/Dockerfile
    args: {ROS_DISTRO: "${ROS_DISTRO:-lyrical}"}
  init: true
  user: "${USER_ID:-1000}:${GROUP_ID:-1000}"
  volumes: ["..:/data"]
  stop_signal: SIGINT
  stop_grace_period: 30s
  # Nothing that can move an arm starts again by itself.
  restart: "no"

services:
  train:
    <<: *trgail
    network_mode: none
    shm_size: 512m
    command: [ros2, launch, trgail_ros, train.launch.py, "task:=${TASK:-franka_push}"]

  hardware:
    <<: *trgail
    profiles: [hardware]
    # The driver is found on the host's network, and on the same PC through its shared memory.
    network_mode: host
    ipc: host
    stdin_open: true
    tty: true
    environment: [ROS_DOMAIN_ID, ROS_AUTOMATIC_DISCOVERY_RANGE, ROS_STATIC_PEERS]
    command:
      - ros2
      - launch
      - trgail_ros
      - policy.launch.py
      - "policy:=${POLICY:-runs/franka_push-1}"
      - "robot:=${ROBOT:-standin}"
