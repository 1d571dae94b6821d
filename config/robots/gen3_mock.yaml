# For a rehearsal with ros2_control's mock hardware, or with Gazebo.
extends: gen3
mock: true
