"""TRGAIL itself. Nothing here knows about files, ROS or MuJoCo."""
