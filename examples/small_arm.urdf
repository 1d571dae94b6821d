<?xml version="1.0"?>
<!-- An imaginary arm for docs/tutorial.md: six joints and two fingers. At zero it points straight up. -->
<robot name="small_arm">
  <link name="base_link">
    <visual><origin xyz="0 0 0.075"/><geometry><cylinder radius="0.07" length="0.15"/></geometry></visual>
    <inertial>
      <origin xyz="0 0 0.075"/><mass value="3"/>
      <inertia ixx="0.0093" iyy="0.0093" izz="0.0074" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>

  <joint name="base_turn" type="revolute">
    <parent link="base_link"/><child link="shoulder"/>
    <origin xyz="0 0 0.15"/><axis xyz="0 0 1"/>
    <limit lower="-2.9" upper="2.9" effort="80" velocity="2.5"/>
  </joint>
  <link name="shoulder">
    <visual><origin xyz="0 0 0.075"/><geometry><cylinder radius="0.06" length="0.15"/></geometry></visual>
    <inertial>
      <origin xyz="0 0 0.075"/><mass value="2.5"/>
      <inertia ixx="0.0069" iyy="0.0069" izz="0.0045" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>

  <joint name="shoulder_bend" type="revolute">
    <parent link="shoulder"/><child link="upper_arm"/>
    <origin xyz="0 0 0.15"/><axis xyz="0 1 0"/>
    <limit lower="-2.0" upper="2.0" effort="80" velocity="2.5"/>
  </joint>
  <link name="upper_arm">
    <visual><origin xyz="0 0 0.21"/><geometry><cylinder radius="0.05" length="0.42"/></geometry></visual>
    <inertial>
      <origin xyz="0 0 0.21"/><mass value="3"/>
      <inertia ixx="0.046" iyy="0.046" izz="0.0038" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>

  <joint name="elbow_bend" type="revolute">
    <parent link="upper_arm"/><child link="forearm"/>
    <origin xyz="0 0 0.42"/><axis xyz="0 1 0"/>
    <limit lower="-2.7" upper="2.7" effort="50" velocity="2.5"/>
  </joint>
  <link name="forearm">
    <visual><origin xyz="0 0 0.125"/><geometry><cylinder radius="0.045" length="0.25"/></geometry></visual>
    <inertial>
      <origin xyz="0 0 0.125"/><mass value="2"/>
      <inertia ixx="0.011" iyy="0.011" izz="0.002" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>

  <joint name="forearm_turn" type="revolute">
    <parent link="forearm"/><child link="wrist"/>
    <origin xyz="0 0 0.25"/><axis xyz="0 0 1"/>
    <limit lower="-2.9" upper="2.9" effort="20" velocity="3"/>
  </joint>
  <link name="wrist">
    <visual><origin xyz="0 0 0.1"/><geometry><cylinder radius="0.04" length="0.2"/></geometry></visual>
    <inertial>
      <origin xyz="0 0 0.1"/><mass value="1"/>
      <inertia ixx="0.0037" iyy="0.0037" izz="0.0008" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>

  <joint name="wrist_bend" type="revolute">
    <parent link="wrist"/><child link="flange"/>
    <origin xyz="0 0 0.2"/><axis xyz="0 1 0"/>
    <limit lower="-2.3" upper="2.3" effort="20" velocity="3"/>
  </joint>
  <link name="flange">
    <visual><origin xyz="0 0 0.04"/><geometry><cylinder radius="0.04" length="0.08"/></geometry></visual>
    <inertial>
      <origin xyz="0 0 0.04"/><mass value="0.6"/>
      <inertia ixx="0.00056" iyy="0.00056" izz="0.00048" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>

  <joint name="hand_turn" type="revolute">
    <parent link="flange"/><child link="palm"/>
    <origin xyz="0 0 0.08"/><axis xyz="0 0 1"/>
    <limit lower="-3.1" upper="3.1" effort="15" velocity="3"/>
  </joint>
  <link name="palm">
    <visual><origin xyz="0 0 0.025"/><geometry><box size="0.05 0.12 0.05"/></geometry></visual>
    <inertial>
      <origin xyz="0 0 0.025"/><mass value="0.6"/>
      <inertia ixx="0.000845" iyy="0.00025" izz="0.000845" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>

  <joint name="left_finger_slide" type="prismatic">
    <parent link="palm"/><child link="left_finger"/>
    <origin xyz="0 0 0.05"/><axis xyz="0 1 0"/>
    <limit lower="0" upper="0.04" effort="20" velocity="0.05"/>
  </joint>
  <link name="left_finger">
    <visual><origin xyz="0 0.006 0.03"/><geometry><box size="0.02 0.012 0.06"/></geometry></visual>
    <inertial>
      <origin xyz="0 0.006 0.03"/><mass value="0.03"/>
      <inertia ixx="0.000009" iyy="0.00001" izz="0.000001" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>

  <joint name="right_finger_slide" type="prismatic">
    <parent link="palm"/><child link="right_finger"/>
    <origin xyz="0 0 0.05"/><axis xyz="0 -1 0"/>
    <limit lower="0" upper="0.04" effort="20" velocity="0.05"/>
    <mimic joint="left_finger_slide"/>
  </joint>
  <link name="right_finger">
    <visual><origin xyz="0 -0.006 0.03"/><geometry><box size="0.02 0.012 0.06"/></geometry></visual>
    <inertial>
      <origin xyz="0 -0.006 0.03"/><mass value="0.03"/>
      <inertia ixx="0.000009" iyy="0.00001" izz="0.000001" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>
</robot>
