"""The MuJoCo simulator of many arms."""
