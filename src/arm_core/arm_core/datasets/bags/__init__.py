"""Rosbags as demos: ours, with marks round each take, and anyone else's."""
