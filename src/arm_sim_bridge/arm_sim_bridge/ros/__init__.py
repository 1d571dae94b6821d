"""Everything in this package that imports rclpy."""
