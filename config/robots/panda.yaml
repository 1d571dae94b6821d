# Franka Emika Panda, which franka_description calls fer. Its kinematics and gains are the FR3's.
# franka_ros2 does not support it, so check these names against your driver.
extends: fr3
base_frame: panda_link0
command_topic: panda_arm_controller/joint_trajectory
# Its drivers differ in whether they publish external forces. If yours does, name the topic.
contact: null
gripper: {action: panda_gripper/grasp, state_topic: panda_gripper/joint_states, joint: panda_finger_joint1}
joints:
  - {name: panda_joint1, limits: [-2.8973, 2.8973], max_speed: 2.175, braking: null,
     link: {mass: 2.791, centre: [0, -0.022, -0.048], inertia: [0.0156, 0.0144, 0.005]}}
  - {name: panda_joint2, limits: [-1.7628, 1.7628], max_speed: 2.175, braking: null,
     link: {mass: 2.542, centre: [0, -0.092, 0.019], inertia: [0.0166, 0.0046, 0.0155]}}
  - {name: panda_joint3, limits: [-2.8973, 2.8973], max_speed: 2.175, braking: null,
     link: {mass: 2.251, centre: [0.052, 0.017, -0.03], inertia: [0.0063, 0.0087, 0.0066]}}
  - {name: panda_joint4, limits: [-3.0718, -0.0698], max_speed: 2.175, braking: null,
     link: {mass: 2.204, centre: [-0.051, 0.058, 0.017], inertia: [0.0078, 0.0065, 0.01]}}
  - {name: panda_joint5, limits: [-2.8973, 2.8973], max_speed: 2.61, braking: null,
     link: {mass: 2.286, centre: [0, 0.037, -0.093], inertia: [0.023, 0.021, 0.0043]}}
  - {name: panda_joint6, limits: [-0.0175, 3.7525], max_speed: 2.61, braking: null,
     link: {mass: 1.353, centre: [0.066, -0.004, 0.002], inertia: [0.0009, 0.0028, 0.0029]}}
  - {name: panda_joint7, limits: [-2.8973, 2.8973], max_speed: 2.61, braking: null,
     link: {mass: 0.36, centre: [0.001, 0, 0.055], inertia: [0.0002, 0.00019, 0.00018]}}
