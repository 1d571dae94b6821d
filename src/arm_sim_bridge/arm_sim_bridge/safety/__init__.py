"""The guard's rules, without ROS."""
