"""Make a robot profile from a URDF or a xacro. `importing` is where it starts."""
