"""What `trgail check` says of a camera, beyond what would stop the guard."""

from arm_sim_bridge.safety.camera_watch import CameraWatch, describe_size

SLOWEST_SHARE = 0.7  # of the control rate


def describe_camera(camera: CameraWatch) -> str:
    if not (camera.size and camera.interval):
        return f"none heard on {camera.topic}"
    delay = max(camera.usual_delay, 0) / 1e6
    return f"{describe_size(camera.size)} at {1e9 / camera.interval:.0f} Hz, {delay:.0f} ms late"


def camera_mismatches(camera: CameraWatch, control_hz: float, publishers: int) -> list[str]:
    found = []
    if camera.interval and 1e9 / camera.interval < SLOWEST_SHARE * control_hz:
        rate = f"{1e9 / camera.interval:.0f} Hz"
        found.append(f"{camera} comes at {rate}, and a policy acts at {control_hz:g} Hz")
    if publishers > 1:
        found.append(f"{camera} has {publishers} publishers")
    return found
