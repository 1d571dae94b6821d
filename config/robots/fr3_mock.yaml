# For a rehearsal with ros2_control's mock hardware, or with Gazebo.
extends: fr3
mock: true
