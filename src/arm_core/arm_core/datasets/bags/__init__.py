"""Rosbags as demos: ours, with marks round each take, and anyone else's.

From the file up: `files` gives each topic as arrays, `arm` finds the arm and what moved it, and
`episodes` pairs the two. `reading` is where to begin. Times are in ns throughout.
"""
