# Franka Research 3 with the Franka Hand, through franka_ros2.
# Kinematics, limits and masses: franka_description. Gains: franka_fr3_moveit_config.
# Braking and the torque rate: libfranka. The armatures are our estimates.
hardware: true
base_frame: fr3_link0
# Not /joint_states, which repeats old values with new stamps.
state_topic: franka/joint_states
state_rate: 1000
max_torque_rate: 1000
command_topic: fr3_arm_controller/joint_trajectory
start_pose: [0, -0.7854, 0, -2.3562, 0, 1.5708, 0.7854]
tool: {xyz: [0, 0, 0.2104], rpy: [0, 0, -0.7853982]}
workspace: {lowest: [0.15, -0.6, 0.005], highest: [0.85, 0.6, 0.9]}
table: {link_radius: 0.06}
contact:
  topic: franka_robot_state_broadcaster/external_wrench_in_stiffness_frame
  max_force: 40
  tap_seconds: 0.2  # Its controller is soft, and a hand that comes down fast taps the table.
gripper:
  # Opening goes to `move`, beside it. The driver's gripper_action would let go of most things.
  action: franka_gripper/grasp
  state_topic: franka_gripper/joint_states
  joint: fr3_finger_joint1
  open: 0.039
  closed: 0
  effort: 20
joints:
  - {name: fr3_joint1, xyz: [0, 0, 0.333], limits: [-2.7437, 2.7437], max_speed: 2.62, max_torque: 87,
     braking: {deceleration: 6, speed_offset: 0.3},
     gains: [600, 30], armature: 0.5, link: {mass: 2.927, centre: [0, -0.018, -0.039], inertia: [0.0239, 0.0225, 0.0064]}}
  - {name: fr3_joint2, rpy: [-1.5707963, 0, 0], limits: [-1.7837, 1.7837], max_speed: 2.62, max_torque: 87,
     braking: {deceleration: 2.585, speed_offset: 0.2},
     gains: [600, 30], armature: 0.5, link: {mass: 2.936, centre: [0.003, -0.074, 0.009], inertia: [0.0419, 0.0251, 0.0617]}}
  - {name: fr3_joint3, xyz: [0, -0.316, 0], rpy: [1.5707963, 0, 0], limits: [-2.9007, 2.9007], max_speed: 2.62, max_torque: 87,
     braking: {deceleration: 3.5, speed_offset: 0.2},
     gains: [600, 30], armature: 0.5, link: {mass: 2.245, centre: [0.041, -0.005, -0.029], inertia: [0.0241, 0.0197, 0.019]}}
  - {name: fr3_joint4, xyz: [0.0825, 0, 0], rpy: [1.5707963, 0, 0], limits: [-3.0421, -0.1518], max_speed: 2.62, max_torque: 87,
     braking: {deceleration: 4, speed_offset: 0.3},
     gains: [600, 30], armature: 0.5, link: {mass: 2.616, centre: [-0.046, 0.063, -0.009], inertia: [0.0345, 0.0289, 0.0413]}}
  - {name: fr3_joint5, xyz: [-0.0825, 0.384, 0], rpy: [-1.5707963, 0, 0], limits: [-2.8065, 2.8065], max_speed: 5.26, max_torque: 12,
     braking: {deceleration: 17, speed_offset: 0.35},
     gains: [250, 10], armature: 0.2, link: {mass: 2.327, centre: [-0.002, 0.029, -0.097], inertia: [0.0516, 0.0479, 0.0164]}}
  - {name: fr3_joint6, rpy: [1.5707963, 0, 0], limits: [0.5445, 4.5169], max_speed: 4.18, max_torque: 12,
     braking: {deceleration: 5.5, speed_offset: 0.35},
     gains: [150, 10], armature: 0.2, link: {mass: 1.817, centre: [0.06, -0.041, -0.01], inertia: [0.0054, 0.0141, 0.0161]}}
  - {name: fr3_joint7, xyz: [0.088, 0, 0], rpy: [1.5707963, 0, 0], limits: [-3.0159, 3.0159], max_speed: 5.26, max_torque: 12,
     braking: {deceleration: 17, speed_offset: 0.35},
     gains: [50, 5], armature: 0.2, link: {mass: 0.627, centre: [0.005, 0.009, -0.016], inertia: [0.00021, 0.00018, 0.00006]}}
