# For a rehearsal with ros2_control's mock hardware, or with Gazebo.
extends: panda
mock: true
# As in MoveIt's Panda configuration.
state_topic: joint_states
state_rate: 100
gripper: {action: panda_hand_controller/gripper_cmd, state_topic: null}
