"""TF without ROS, for a live arm and for bags alike. docs/reference/poses.md gives the rules.

`log` keeps the messages, `links` says where a frame is in its parent at any time, and `tree`
follows the links to the arm's base. Times are in ns, and poses are x, y, z and then w, x, y, z.
"""
