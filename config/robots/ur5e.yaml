# Universal Robots UR5e, through Universal_Robots_ROS2_Driver, with a Robotiq 2F-85 on its adapter,
# through ros2_robotiq_gripper. Figures: ur_description and robotiq_description.
# The armatures are our estimates. These are the nominal lengths, not your arm's calibration.
hardware: true
base_frame: base_link
state_rate: 500
# Up to ROS 2 Kilted, start the driver with initial_joint_controller:=joint_trajectory_controller.
command_topic: joint_trajectory_controller/joint_trajectory
start_pose: [-0.4492, -1.9634, 1.4388, -1.0462, -1.5708, -0.4492]
# 0.165 m along tool0's z axis. The fingers travel along tool0's x axis.
tool: {xyz: [0, 0, 0.165], rpy: [0, 0, -1.5707963]}
workspace: {lowest: [0.2, -0.6, 0.01], highest: [0.8, 0.6, 0.8]}
table: {link_radius: 0.06}
contact: {topic: force_torque_sensor_broadcaster/wrench, max_force: 40}
gripper:
  action: robotiq_gripper_controller/gripper_cmd
  action_type: ParallelGripperCommand
  joint: robotiq_85_left_knuckle_joint
  open: 0
  closed: 0.7929
  # The driver ignores a goal's effort, and grips with gripper_force_multiplier (half of 235 N).
  fingers: {opening: 0.085, gaps: [0.0663, 0.0452, 0.0229], speed: 0.15, force: 40, size: [0.022, 0.012, 0.073],
            mass: 0.13, overhang: 0.009, palm_size: [0.075, 0.085, 0.101], palm_mass: 0.67}
joints:
  - {name: shoulder_pan_joint, xyz: [0, 0, 0.1625], rpy: [0, 0, 3.1415927], limits: [-6.2831, 6.2831], max_speed: 3.1415, max_torque: 150,
     armature: 1.0, link: {mass: 3.761, centre: [0, -0.002, -0.026], inertia: [0.0103, 0.0103, 0.0067]}}
  - {name: shoulder_lift_joint, rpy: [1.5707963, 0, 0], limits: [-6.2831, 6.2831], max_speed: 3.1415, max_torque: 150,
     armature: 1.0, link: {mass: 8.058, centre: [-0.2125, 0, 0.113], inertia: [0.0151, 0.1339, 0.1339]}}
  - {name: elbow_joint, xyz: [-0.425, 0, 0], limits: [-3.1415, 3.1415], max_speed: 3.1415, max_torque: 150,
     armature: 1.0, link: {mass: 2.846, centre: [-0.242, 0, 0.0265], inertia: [0.0041, 0.0312, 0.0312]}}
  - {name: wrist_1_joint, xyz: [-0.3922, 0, 0.1333], limits: [-6.2831, 6.2831], max_speed: 3.1415, max_torque: 28,
     armature: 0.2, link: {mass: 1.37, centre: [0, -0.016, -0.002], inertia: [0.0026, 0.0026, 0.0022]}}
  - {name: wrist_2_joint, xyz: [0, -0.0997, 0], rpy: [1.5707963, 0, 0], limits: [-6.2831, 6.2831], max_speed: 3.1415, max_torque: 28,
     armature: 0.2, link: {mass: 1.3, centre: [0, 0.016, -0.002], inertia: [0.0026, 0.0026, 0.0022]}}
  - {name: wrist_3_joint, xyz: [0, 0.0996, 0], rpy: [-1.5707963, 0, 0], limits: [-6.2831, 6.2831], max_speed: 3.1415, max_torque: 28,
     armature: 0.2, link: {mass: 0.365, centre: [0, 0, -0.001], inertia: [0.0001, 0.0001, 0.00013]}}
