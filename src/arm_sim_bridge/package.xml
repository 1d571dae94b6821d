<?xml version="1.0"?>
<package format="3">
  <name>arm_sim_bridge</name>
  <version>0.1.0</version>
  <description>The arm, simulated or real: tasks, environments, the guard and their nodes.</description>
  <maintainer email="maintainers@trgail.example">The trgail maintainers</maintainer>
  <license>Apache-2.0</license>

  <!-- Python libraries come from pip: the top-level pyproject.toml lists them. -->
  <exec_depend>arm_core</exec_depend>
  <exec_depend>control_msgs</exec_depend>
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>rosgraph_msgs</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>
  <exec_depend>trajectory_msgs</exec_depend>
  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
