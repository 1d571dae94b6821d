# The TRGAIL paper's arm as Thrower uses it. It exists only in simulation.
joints:
  - {name: shoulder_pan, axis: [0, 0, 1], xyz: [0, -0.6, 0], limits: [-0.4854, 1.214602], max_torque: 10, damping: 1, armature: 0.75}
  - {name: shoulder_lift, axis: [0, 1, 0], xyz: [0.1, 0, 0], limits: [-0.5236, 0.7963], max_torque: 10, damping: 1, armature: 0.75}
  - {name: upper_arm_roll, axis: [1, 0, 0], limits: [-1.5, 1.7], max_torque: 10, damping: 1, armature: 0.75}
  - {name: elbow, axis: [0, 1, 0], xyz: [0.4, 0, 0], limits: [-0.7, 0.7], max_torque: 10, damping: 1, armature: 0.75}
  - {name: forearm_roll, axis: [1, 0, 0], rpy: [0.392, 0, 0], limits: [-1.5, 1.5], max_torque: 15, damping: 1, armature: 0.75}
  - {name: wrist_flex, axis: [0, 0, 1], xyz: [0, 0, 0.321], rpy: [0, 0, 1.57], limits: [-1, 1], max_torque: 15, damping: 1, armature: 0.75}
  - {name: wrist_roll, axis: [0, 1, 0], rpy: [0, -1.178, 0], limits: [0, 2.25], max_torque: 15, damping: 1, armature: 0.75}
