# For a rehearsal with ros2_control's mock hardware, or with Gazebo.
extends: ur5e
mock: true
