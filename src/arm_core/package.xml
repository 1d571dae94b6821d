<?xml version="1.0"?>
<package format="3">
  <name>arm_core</name>
  <version>0.1.0</version>
  <description>Layouts, episodes, policies and evaluation, with neither ROS nor MuJoCo.</description>
  <maintainer email="maintainers@trgail.example">The trgail maintainers</maintainer>
  <license>Apache-2.0</license>

  <!-- Python libraries come from pip: the top-level pyproject.toml lists them. -->
  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
