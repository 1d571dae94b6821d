# Kinova Gen3 (7 joints) with a Robotiq 2F-85, through ros2_kortex, whose kortex_description gives
# these figures. The tool is the flange and our estimate of 0.14 m to the middle of the pads.
# Joints 1, 3, 5 and 7 turn without end. Their limits keep them within half a turn of the start.
hardware: true
base_frame: base_link
state_rate: 1000
command_topic: joint_trajectory_controller/joint_trajectory
start_pose: [0, 0.26, 3.14, -2.27, 0, 0.96, 1.57]
tool: {xyz: [0, 0, -0.2015], rpy: [3.1415927, 0, 1.5707963]}
workspace: {lowest: [0.15, -0.6, 0.01], highest: [0.85, 0.6, 0.9]}
# ros2_kortex publishes no external forces, so there is no contact topic.
table: {link_radius: 0.05}
gripper:
  action: robotiq_gripper_controller/gripper_cmd
  action_type: ParallelGripperCommand
  joint: robotiq_85_left_knuckle_joint
  open: 0
  closed: 0.79
  # The driver ignores a goal's effort, and grips with its launch argument gripper_max_force (100%).
  fingers: {opening: 0.085, gaps: [0.0663, 0.0452, 0.0229], speed: 0.15, force: 40, size: [0.022, 0.012, 0.073],
            mass: 0.13, overhang: 0.023, palm_size: [0.075, 0.085, 0.09], palm_mass: 0.66}
joints:
  - {name: joint_1, xyz: [0, 0, 0.15643], rpy: [3.1416, 0, 0], limits: [-3, 3], wraps: true, max_speed: 1.3963, max_torque: 39}
  - {name: joint_2, xyz: [0, 0.005375, -0.12838], rpy: [1.5708, 0, 0], limits: [-2.24, 2.24], max_speed: 1.3963, max_torque: 39}
  - {name: joint_3, xyz: [0, -0.21038, -0.006375], rpy: [-1.5708, 0, 0], limits: [0.14, 6.14], wraps: true, max_speed: 1.3963, max_torque: 39}
  - {name: joint_4, xyz: [0, 0.006375, -0.21038], rpy: [1.5708, 0, 0], limits: [-2.57, 2.57], max_speed: 1.3963, max_torque: 39}
  - {name: joint_5, xyz: [0, -0.20843, -0.006375], rpy: [-1.5708, 0, 0], limits: [-3, 3], wraps: true, max_speed: 1.2218, max_torque: 9}
  - {name: joint_6, xyz: [0, 0.00017505, -0.10593], rpy: [1.5708, 0, 0], limits: [-2.09, 2.09], max_speed: 1.2218, max_torque: 9}
  - {name: joint_7, xyz: [0, -0.10593, -0.00017505], rpy: [-1.5708, 0, 0], limits: [-1.43, 4.57], wraps: true, max_speed: 1.2218, max_torque: 9}
