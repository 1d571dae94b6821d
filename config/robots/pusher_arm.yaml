# The TRGAIL paper's arm as Pusher uses it. It exists only in simulation.
joints:
  - {name: shoulder_pan, axis: [0, 0, 1], xyz: [0, -0.6, 0], limits: [-2.2854, 1.714602], max_torque: 2, damping: 1, armature: 0.04}
  - {name: shoulder_lift, axis: [0, 1, 0], xyz: [0.1, 0, 0], limits: [-0.5236, 1.3963], max_torque: 2, damping: 1, armature: 0.04}
  - {name: upper_arm_roll, axis: [1, 0, 0], limits: [-1.5, 1.7], max_torque: 2, damping: 0.1, armature: 0.04}
  - {name: elbow, axis: [0, 1, 0], xyz: [0.4, 0, 0], limits: [-2.3213, 0], max_torque: 2, damping: 0.1, armature: 0.04}
  - {name: forearm_roll, axis: [1, 0, 0], limits: [-1.5, 1.5], max_torque: 2, damping: 0.1, armature: 0.04}
  - {name: wrist_flex, axis: [0, 1, 0], xyz: [0.321, 0, 0], limits: [-1.094, 0], max_torque: 2, damping: 0.1, armature: 0.04}
  - {name: wrist_roll, axis: [1, 0, 0], limits: [-1.5, 1.5], max_torque: 2, damping: 0.1, armature: 0.04}
