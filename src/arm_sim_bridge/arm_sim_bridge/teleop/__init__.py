"""Driving the hand and recording it, without ROS."""
