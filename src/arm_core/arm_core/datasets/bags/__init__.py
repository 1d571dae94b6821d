"""Rosbags as demos: ours, with marks round each take, and anyone else's.

From the file up: `containers`, `decoding` and `streams` give each topic as arrays.
`state_choice` and `states` find the arm, and `command_choice` finds what moved it.
`steps` pairs the two, and `reading` makes the episodes. Times are in ns throughout.
"""
