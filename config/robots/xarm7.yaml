# UFACTORY xArm 7 with its gripper, through xarm_ros2, started with add_gripper:=true report_type:=dev.
# Figures: xarm_description, with the narrower of its two sets of limits. The armatures are our estimates.
hardware: true
base_frame: link_base
# Not /joint_states, which repeats old values with new stamps. Without report_type:=dev this has 5 Hz.
state_topic: xarm/joint_states
state_rate: 100
command_topic: xarm7_traj_controller/joint_trajectory
start_pose: [0, -0.3784, 0, 1.5666, 0, 1.945, 0]
tool: {xyz: [0, 0, 0.172]}  # link_tcp
workspace: {lowest: [0.15, -0.55, 0.005], highest: [0.75, 0.55, 0.8]}
table: {link_radius: 0.05}
# With the optional force sensor: contact: {topic: xarm/uf_ftsensor_ext_states, max_force: 40}
gripper:
  action: xarm_gripper/gripper_action
  # The driver reports the fingers only while they move. This topic repeats their last position.
  state_topic: joint_states
  joint: drive_joint
  open: 0
  closed: 0.85
  # The driver ignores a goal's effort.
  fingers: {opening: 0.086, gaps: [0.067, 0.0456, 0.023], speed: 0.1, force: 30, size: [0.032, 0.012, 0.071],
            mass: 0.105, overhang: 0.0025, palm_size: [0.075, 0.102, 0.103], palm_mass: 0.54}
joints:
  - {name: joint1, xyz: [0, 0, 0.267], limits: [-3.11, 3.11], max_speed: 3.14, max_torque: 50,
     armature: 0.4, link: {mass: 2.382, centre: [0, 0.029, -0.012], inertia: [0.0057, 0.005, 0.0033]}}
  - {name: joint2, rpy: [-1.5707963, 0, 0], limits: [-2.059, 2.0944], max_speed: 3.14, max_torque: 50,
     armature: 0.4, link: {mass: 1.869, centre: [0, -0.129, 0.017], inertia: [0.0096, 0.0038, 0.0076]}}
  - {name: joint3, xyz: [0, -0.293, 0], rpy: [1.5707963, 0, 0], limits: [-3.11, 3.11], max_speed: 3.14, max_torque: 30,
     armature: 0.25, link: {mass: 1.638, centre: [0.047, -0.025, -0.008], inertia: [0.0031, 0.0026, 0.0027]}}
  - {name: joint4, xyz: [0.0525, 0, 0], rpy: [1.5707963, 0, 0], limits: [-0.11, 3.11], max_speed: 3.14, max_torque: 30,
     armature: 0.25, link: {mass: 1.727, centre: [0.07, -0.116, 0.012], inertia: [0.0059, 0.0036, 0.0054]}}
  - {name: joint5, xyz: [0.0775, -0.3425, 0], rpy: [1.5707963, 0, 0], limits: [-3.11, 3.11], max_speed: 3.14, max_torque: 30,
     armature: 0.25, link: {mass: 1.32, centre: [0, 0.016, -0.026], inertia: [0.0053, 0.005, 0.0014]}}
  - {name: joint6, rpy: [1.5707963, 0, 0], limits: [-1.6929, 3.11], max_speed: 3.14, max_torque: 20,
     armature: 0.15, link: {mass: 1.325, centre: [0.065, 0.033, 0.021], inertia: [0.0015, 0.0019, 0.0024]}}
  - {name: joint7, xyz: [0.076, 0.097, 0], rpy: [-1.5707963, 0, 0], limits: [-3.11, 3.11], max_speed: 3.14, max_torque: 20,
     armature: 0.15, link: {mass: 0.17, centre: [0, -0.007, -0.011], inertia: [0.000093, 0.000059, 0.000132]}}
