"""Each peer runs in an environment of its own, which is installed from PyPI on first use."""

import os
import subprocess
import tempfile
import venv
from pathlib import Path

from measuring import measure

HERE = Path(__file__).resolve().parent
INSTALLS = {
    ".peer": ("torch==2.13.0", "imitation==1.0.1 mujoco~=4.2 h5py pydantic pyyaml"),
    # d3rlpy needs a newer Gymnasium than imitation, and robomimic's egl_probe is only for images.
    ".peer-offline": (
        "torch==2.14.1 torchvision==0.29.1 d3rlpy==2.8.1",
        "imageio matplotlib psutil six tensorboard tensorboardX termcolor",
        "--no-deps robomimic==0.3.0",
    ),
}


def run_peer(name, script, *arguments):
    home = HERE / name
    if not (home / "ready").exists():
        venv.create(home, with_pip=True)
        for packages in INSTALLS[name]:
            subprocess.run([home / "bin/pip", "install", "--quiet", *packages.split()], check=True)
        (home / "ready").touch()
    # The rclpy wheels set these for this environment alone.
    ours = ("LD_LIBRARY_PATH", "_ROS_WHEELS_BOOTSTRAP_COMPLETE")
    env = {key: value for key, value in os.environ.items() if key not in ours}
    env["PYTHONPATH"] = ":".join(
        str(HERE.parent / "src" / p) for p in ("arm_core", "arm_sim_bridge")
    )
    with tempfile.TemporaryDirectory() as folder:
        return measure(home / "bin/python", HERE / script, *arguments, env=env, cwd=folder)
