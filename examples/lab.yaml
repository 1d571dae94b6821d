# A lab that is not quite the model, for `trgail eval POLICY --vary examples/lab.yaml`.
object_scale: 0.8
object_mass: 3
joint_friction: 1    # Nm
pose_bias: 0.01      # m
pose_noise: 0.003    # m
pose_delay: 0.1      # s
goal_offset: [0, 0.1]  # m
