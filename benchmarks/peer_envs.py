"""Each peer runs in an environment of its own, which is installed on first use."""

import subprocess
import tempfile
from pathlib import Path

from measuring import measure, variables_for_another_python

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
PEERS_PYTHON = "3.12"  # imitation needs pygame, which has no build for 3.14.
# The peers' versions are those that docs/results/speed.md names. Each line is one installation.
INSTALLS = {
    ".peer": ("imitation==1.0.1 mujoco h5py pydantic pyyaml",),
    # d3rlpy needs a newer Gymnasium than imitation, and robomimic's egl_probe is only for images.
    ".peer-offline": (
        "d3rlpy==2.8.1 torchvision",
        "imageio matplotlib psutil six tensorboard tensorboardX termcolor",
        "--no-deps robomimic==0.3.0",
    ),
}


def run_peer(name, script, *arguments):
    home = HERE / name
    variables = variables_for_another_python()
    variables.pop("ROS_DISTRO", None)  # A peer needs no ROS, and not that ROS's NumPy.
    variables["PYTHON"] = PEERS_PYTHON
    if not (home / "ready").exists():
        for packages in INSTALLS[name]:
            command = ["bash", ROOT / "scripts/build_venv.sh", home, *packages.split()]
            subprocess.run(command, env=variables, check=True, stdout=subprocess.DEVNULL)
        (home / "ready").touch()
    variables["PYTHONPATH"] = f"{ROOT}/src/arm_core:{ROOT}/src/arm_sim_bridge"
    with tempfile.TemporaryDirectory() as folder:
        return measure(home / "bin/python", HERE / script, *arguments, env=variables, cwd=folder)
