import json

import numpy as np
from sensor_msgs.msg import JointState
from std_srvs.srv import Trigger

from arm_core import load_episodes, load_policy
from arm_core.robot.profile_files import load_robot
from trgail_ros.cli.main import main

FR3 = load_robot("fr3")


def test_joint_states_alone_go_through_bc_to_the_stand_in(
    bag_maker, trgail, ros_node, wait_until, tmp_path, refusal, capsys
):
    rng = np.random.default_rng(0)
    names = [*FR3.joint_names, "fr3_finger_joint1"]
    for number in range(4):
        maker = bag_maker()
        end = np.array([0.4, 0.2, 0, 0.1, 0, 0, 0]) + rng.normal(0, 0.02, 7)
        for time in np.arange(0, 3, 0.01):
            angles = FR3.start + end * (1 - np.exp(-1.5 * time)) + rng.normal(0, 1e-4, 7)
            maker.add_joints("/franka/joint_states", 9 + time, names, [*angles, 0.04])
        maker.write(tmp_path / f"guided/{number}")
    assert "no poses on task/object" in refusal("bc", "guided", "--task", "franka_push")
    assert "has 4 episodes" in refusal("convert", "guided", "--outcomes", "success")

    labels = ["success", "failure", "unknown", "success"]
    main(["convert", "guided", "--robot", "fr3", "--outcomes", *labels])
    assert [e.outcome for e in load_episodes("guided-trgail.hdf5")] == [True, False, None, True]
    for options, kind in (([], "teleop"), (["--sli", "paper"], "paper")):
        capsys.readouterr()
        main(["inspect", "guided-trgail.hdf5", "--json", *options])
        assert json.loads(capsys.readouterr().out)["sli_kind"] == kind

    main(["bc", "guided", "--robot", "fr3", "--steps", "500", "--out", "run"])
    assert load_policy("run").metadata["sli"] == "teleop"
    assert "the teleop SLI" in (tmp_path / "run/report.html").read_text()
    node, executor = ros_node
    targets = [0]
    node.create_subscription(
        JointState, "arm/command", lambda m: targets.extend(m.position[:1]), 10
    )
    (tmp_path / "nominal.yaml").touch()
    job = trgail(
        "run", "run", "--robot", "standin", "--vary", "nominal.yaml", "--namespace", "test"
    )
    job.wait_for("Disarmed")
    client = node.create_client(Trigger, "guard/arm")
    client.wait_for_service(30)

    def keep_armed():  # a busy machine can make the guard stop
        executor.spin_until_future_complete(client.call_async(Trigger.Request()), 1)

    wait_until(lambda: keep_armed() or max(targets) > 0.3, 40)
