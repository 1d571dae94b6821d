# Looks to train on: `trgail expert --cameras front wrist --vary examples/varied_looks.yaml`.
light_change: [0, 1]
scene_colour: [0, 1]
scene_hue: [0, 270]        # degrees: from red through green to violet
object_hue: [0, 20]        # degrees
textures: [plain, checks, stripes, clouds]
camera_offset: [0, 0.03]   # m
camera_turn: [0, 0.03]     # rad
