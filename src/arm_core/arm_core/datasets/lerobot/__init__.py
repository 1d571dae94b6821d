"""LeRobot's datasets: a folder with `meta/info.json`, and Parquet files of steps under `data/`."""

INFO = "meta/info.json"
STATE = "observation.state"
ACTION = "action"
CAMERA_PREFIX = "observation.images."
