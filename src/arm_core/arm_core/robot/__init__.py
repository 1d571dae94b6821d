"""Robot profiles, their kinematics and their limits."""
