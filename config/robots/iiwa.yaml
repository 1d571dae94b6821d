# KUKA LBR iiwa 14 R820 with a bare flange, through lbr_fri_ros2_stack, whose lbr_description
# gives these figures. An iiwa 7 has other lengths and speeds.
hardware: true
namespace: /lbr
base_frame: lbr_link_0
state_rate: 100
# As with the driver's default, open_loop: true. Only the contact topic then shows a blocked arm.
reports_commands: true
command_topic: joint_trajectory_controller/joint_trajectory
start_pose: [0, 0.2, 0, -1.6, 0, 1.3416, 0]
tool: {xyz: [0, 0, 0.035]}
workspace: {lowest: [0.2, -0.6, 0.02], highest: [0.85, 0.6, 1.0]}
table: {link_radius: 0.08}
contact: {topic: force_torque_broadcaster/wrench, max_force: 40}
joints:
  - {name: lbr_A1, xyz: [0, 0, 0.1475], limits: [-2.967, 2.967], max_speed: 1.4835, max_torque: 200}
  - {name: lbr_A2, xyz: [0, -0.01, 0.2125], axis: [0, 1, 0], limits: [-2.0943, 2.0943], max_speed: 1.4835, max_torque: 200}
  - {name: lbr_A3, xyz: [0, 0.01, 0.228], limits: [-2.967, 2.967], max_speed: 1.7453, max_torque: 200}
  - {name: lbr_A4, xyz: [0, 0.0105, 0.192], axis: [0, -1, 0], limits: [-2.0943, 2.0943], max_speed: 1.3089, max_torque: 200}
  - {name: lbr_A5, xyz: [0, -0.0105, 0.2075], limits: [-2.967, 2.967], max_speed: 2.2689, max_torque: 200}
  - {name: lbr_A6, xyz: [0, -0.0707, 0.1925], axis: [0, 1, 0], limits: [-2.0943, 2.0943], max_speed: 2.3561, max_torque: 200}
  - {name: lbr_A7, xyz: [0, 0.0707, 0.091], limits: [-3.0543, 3.0543], max_speed: 2.3561, max_torque: 200}
