# Colours and textures that varied_looks.yaml never draws, with each camera 2 cm off its mount:
# `trgail eval POLICY --vary examples/unseen_looks.yaml`.
light_change: [0.5, 1]
scene_colour: 1
scene_hue: [285, 345]      # degrees: from purple to pink
object_hue: [20, 25]       # degrees
textures: [dots, tiles, wood]
camera_offset: 0.02        # m
