"""`trgail profile`."""

import re
from pathlib import Path

from arm_core.datasets.writing import check_new_file
from arm_core.robot.urdf.importing import import_arm
from arm_core.robot.urdf.writing import to_fill_in, write_profile
from arm_core.support.errors import InputError, printable
from arm_core.support.lookup import user_path
from trgail_ros.options import Profile
from trgail_ros.training.next_commands import command_line


def run(options: Profile) -> None:
    out = options.out or Path(options.urdf.name.split(".")[0] + ".yaml")
    check_new_file(out)
    folders = [user_path(folder) for folder in options.packages]
    for folder in folders:
        if not folder.is_dir():
            raise InputError(f"{folder}: no such folder. Check --packages.")
    arguments = dict(map(_name_and_value, options.args))

    arm = import_arm(options.urdf, options.tip, options.base, arguments, folders)
    write_profile(arm, out)
    for heading, notes in (("Found:", arm.findings), ("Guessed:", arm.guesses)):
        print(heading)
        for note in notes:
            print(f"  - {printable(note)}")
    print(f"Wrote {out}, which the simulator plays as it is.")
    print(to_fill_in(arm))
    print(f"After that: {command_line('check', '--robot', out)}")


def _name_and_value(argument: str) -> tuple[str, str]:
    match = re.fullmatch(r"([^:=]+):?=(.*)", argument, re.DOTALL)
    if not match:
        raise InputError(f"--args has '{printable(argument)}'. Write each as name:=value.")
    return match[1], match[2]
