"""TRGAIL itself. Nothing here knows about ROS or MuJoCo."""
