# For a rehearsal with ros2_control's mock hardware, or with Gazebo.
extends: xarm7
mock: true
state_topic: joint_states
