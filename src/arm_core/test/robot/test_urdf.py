"""`trgail profile`, on URDFs that are written here."""

import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from arm_core.robot.kinematics import Kinematics
from arm_core.robot.profile_files import load_robot
from arm_core.robot.urdf import start_pose
from arm_core.robot.urdf.importing import import_arm
from arm_core.robot.urdf.writing import write_profile
from arm_core.support.errors import InputError

LIMIT = '<limit lower="-2.9" upper="2.9" effort="40" velocity="2"/>'
ARM = [(0.15, "0 0 1"), (0.1, "0 1 0"), (0.4, "0 1 0"), (0.2, "0 0 1"), (0.2, "0 1 0")]
ARM += [(0.06, "0 0 1")]


def link(name, mass=1, box=None, at="0 0 0", more=""):
    inertia = '<inertia ixx="0.01" iyy="0.01" izz="0.01" ixy="0" ixz="0" iyz="0"/>'
    inertial = f'<inertial><mass value="{mass}"/>{inertia}</inertial>' if mass else ""
    shape = f'<visual><origin xyz="{at}"/><geometry><box size="{box}"/></geometry></visual>'
    return f'<link name="{name}">{inertial}{shape if box else ""}{more}</link>'


def joint(name, parent, child, kind="fixed", xyz="0 0 0", rpy="0 0 0", axis="0 0 1", more=""):
    return (
        f'<joint name="{name}" type="{kind}"><parent link="{parent}"/><child link="{child}"/>'
        f'<origin xyz="{xyz}" rpy="{rpy}"/><axis xyz="{axis}"/>{more}</joint>'
    )


def limit(lower, upper):
    return f'<limit lower="{lower}" upper="{upper}" effort="30" velocity="1"/>'


def arm(prefix="", parent="base", scale=1.0):
    """Six joints, from `parent` to the link l6."""
    text = ""
    for number, (length, axis) in enumerate(ARM, 1):
        child = f"{prefix}l{number}"
        place = {"xyz": f"0 0 {scale * length}", "axis": axis, "more": LIMIT}
        text += link(child) + joint(f"{prefix}j{number}", parent, child, "revolute", **place)
        parent = child
    return text


def robot(*parts):
    return f'<?xml version="1.0"?>\n<robot name="r">{link("base")}{"".join(parts)}</robot>'


def slides(second='<mimic joint="a"/>'):
    """Fingers 10 cm from l6 to their tips, which travel along its x axis."""
    text = link("palm", 0.5, "0.1 0.04 0.05", "0 0 0.025") + joint("mount", "l6", "palm")
    for name, side, more in (("a", 1, ""), ("b", -1, second)):
        text += link(f"{name}_tip", 0.05, "0.01 0.02 0.05", f"{side * 0.005} 0 0.025")
        more += limit(0, 0.03)
        text += joint(
            name, "palm", f"{name}_tip", "prismatic", "0 0 0.05", "0 0 0", f"{side} 0 0", more
        )
    return text


def linkage():
    """Each 6 cm knuckle swings inward from upright, and its pad stays parallel."""
    text = link("palm", 0.5, "0.04 0.1 0.05", "0 0 0.025") + joint("mount", "l6", "palm")
    for name, side in (("a", 1), ("b", -1)):
        follows = '<mimic joint="a" multiplier="{}"/>'.format
        text += link(f"{name}_arm", 0.02, "0.01 0.01 0.06", "0 0 0.03")
        text += link(f"{name}_pad", 0.02, "0.02 0.01 0.04", f"0 {side * 0.005} 0.02")
        more = limit(0, np.arcsin(0.75)) + (follows(-1) if side < 0 else "")
        hinge = {"kind": "revolute", "axis": "1 0 0"}
        text += joint(name, "palm", f"{name}_arm", xyz=f"0 {side * 0.045} 0.05", more=more, **hinge)
        more = LIMIT + follows(-side)
        text += joint(f"{name}2", f"{name}_arm", f"{name}_pad", xyz="0 0 0.06", more=more, **hinge)
    return text


def jaw(name):
    text = link("l7", 0.02, "0.004 0.02 0.08", "0 0 0.04")
    return text + joint(name, "l6", "l7", "revolute", "0 0 0.03", "0 0 0", "0 1 0", limit(-1, 0))


@pytest.fixture
def imported(tmp_path):
    def run(text, name="arm.urdf", **options):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        found = import_arm(path, **options)
        out = tmp_path / f"{len(list(tmp_path.iterdir()))}.yaml"
        write_profile(found, out)
        assert load_robot(str(out)) == found.robot
        return load_robot(str(out)), " ".join(found.findings + found.guesses)

    return run


@pytest.fixture
def hasty(imported, monkeypatch):
    """With hardly any search for a start pose."""
    for name in ("STEPS", "SEEDS", "PLACES"):
        monkeypatch.setattr(start_pose, name, 2)
    return imported


def transform(xyz=(0, 0, 0), rotation=None):
    frame = np.eye(4)
    frame[:3, :3] = rotation.as_matrix() if rotation else np.eye(3)
    frame[:3, 3] = xyz
    return frame


@pytest.mark.parametrize("seed", range(4))
def test_the_hand_is_the_tip_of_any_chain(hasty, seed):
    rng = np.random.default_rng(seed)
    kinds = ["fixed", "revolute", *rng.choice(["fixed", "revolute", "continuous"], 7), "fixed"]
    xyz = rng.uniform(-0.2, 0.2, (10, 3))
    rpy = rng.integers(-2, 3, (10, 3)) * np.pi / 2 if seed % 2 else rng.uniform(-3, 3, (10, 3))
    axes = rng.normal(0, 3, (10, 3))
    names = ["base", *(f"l{number}" for number in range(10))]
    parts = []
    for index, kind in enumerate(kinds):
        place = (" ".join(map(str, values[index])) for values in (xyz, rpy, axes))
        parts.append(link(names[index + 1], mass=index % 2))
        parts.append(joint(f"j{index}", *names[index : index + 2], kind, *place, LIMIT))
    profile, _ = hasty(robot(*rng.permutation(parts)), tip="l9")

    angles = rng.uniform(-2, 2, 10) * (np.array(kinds) != "fixed")
    expected = np.eye(4)
    for index, angle in enumerate(angles):
        turn = Rotation.from_rotvec(angle * axes[index] / np.linalg.norm(axes[index]))
        origin = transform(xyz[index], Rotation.from_euler("xyz", rpy[index]))
        expected = expected @ origin @ transform(rotation=turn)
    found = Kinematics(profile).hand_frame(angles[angles != 0])
    np.testing.assert_allclose(found, expected, atol=1e-5)
    assert [joint.wraps for joint in profile.joints] == [
        kind == "continuous" for kind in kinds if kind != "fixed"
    ]


@pytest.mark.parametrize("scale", [1, 0.3])
def test_the_start_is_the_fr3s_with_the_elbow_up(imported, scale):
    profile, _ = imported(robot(arm(scale=scale)))
    kinematics = Kinematics(profile)
    hand = kinematics.hand_frame(profile.start)
    place = np.array([0.307, 0, 0.487]) * (1 if scale == 1 else scale * 0.86 / 1.09)
    np.testing.assert_allclose(
        hand, transform(place, Rotation.from_rotvec([np.pi, 0, 0])), atol=1e-3
    )
    assert kinematics.joint_frames(profile.start)[2, 2, 3] > 0.5 * scale
    assert not profile.hardware


@pytest.mark.parametrize("second", ['<mimic joint="a"/>', ""])
def test_sliding_fingers(hasty, second):
    profile, said = hasty(robot(arm(), slides(second)))
    gripper = profile.gripper
    assert (len(profile.joints), gripper.joint, gripper.open, gripper.closed) == (6, "a", 0.03, 0)
    assert (gripper.fingers.opening, gripper.fingers.gaps) == (0.06, ())
    assert (gripper.fingers.size, gripper.fingers.palm_size) == (
        (0.02, 0.01, 0.05),
        (0.04, 0.1, 0.05),
    )
    assert (gripper.fingers.mass, gripper.fingers.palm_mass) == (0.05, 0.5)
    assert profile.tool.xyz == pytest.approx((0, 0, 0.1 - gripper.fingers.overhang), abs=1e-4)
    assert np.abs(profile.tool.rpy) == pytest.approx((0, 0, np.pi / 2))
    assert "the frame of palm, moved by xyz [0.0, 0.0, 0.093" in said


def test_a_linkage_reports_its_joint_and_not_its_gap(hasty):
    gripper = hasty(robot(arm(), linkage()))[0].gripper
    assert (gripper.joint, gripper.open, gripper.fingers.opening) == ("a", 0, 0.09)
    for angle in (0.2, 0.5, 0.8):
        closure = gripper.fingers.closure_at(np.array(0.06 * np.sin(angle)))
        assert closure == pytest.approx(angle / gripper.closed, abs=0.01)


@pytest.mark.parametrize("name", ["gripper", "j7"])
def test_a_single_jaw_is_no_joint_of_the_arm(hasty, name):
    profile, _ = hasty(robot(arm(), jaw(name)))
    assert (len(profile.joints), profile.gripper.open, profile.gripper.closed) == (6, -1, 0)
    assert profile.gripper.fingers.opening == pytest.approx(0.16 * np.sin(0.5), abs=1e-3)
    assert len(hasty(robot(arm(), jaw(name)), tip="l7")[0].joints) == 7


def test_a_given_tip_leaves_the_fingers_where_they_are(hasty):
    profile, said = hasty(robot(arm(), slides()), tip="l6")
    assert profile.tool.xyz == profile.tool.rpy == (0, 0, 0)
    assert profile.gripper.fingers.xyz == pytest.approx((0, 0, 0.093), abs=1e-3)
    assert "93 mm from the fingertips" in said


def test_fixed_links_are_merged_and_a_camera_is_no_tip(hasty):
    parts = [link("tool0", 0), joint("f", "l6", "tool0", xyz="0 0 0.02")]
    parts += [link("camera", 3), joint("c", "l6", "camera", xyz="0.2 0 0")]
    parts += [link("world", 0), joint("w", "world", "base")]
    profile, _ = hasty(robot(arm(), *parts))
    last = profile.joints[-1].link
    assert (last.mass, last.centre, last.inertia) == (4, (0.15, 0, 0), (0.02, 0.05, 0.05))
    assert (profile.tool.xyz, profile.base_frame, profile.gripper) == ((0, 0, 0.02), "base", None)


def test_what_is_missing_is_guessed_and_named(hasty):
    profile, said = hasty(robot(arm().replace(LIMIT, "", 1).replace(link("l2"), link("l2", 0))))
    assert (profile.joints[0].limits, profile.joints[0].max_speed) == ((-3.14, 3.14), 1)
    for guess in ("j1: no limits", "j1: no speed", "j1: no usable effort", "l2: no mass"):
        assert guess in said


def test_a_file_as_people_save_it(hasty):
    text = robot(arm(), "<!-- é --><gazebo><sensor:camera/></gazebo>")
    clean, _ = hasty(robot(arm()))
    for saved in (f"\n\n{text}".encode(), text.encode("utf-8-sig"), text.encode("utf-16")):
        assert hasty(saved)[0] == clean


def test_a_xacro_finds_its_packages_and_meshes(hasty, tmp_path):
    parts = tmp_path / "src" / "parts-main"
    parts.mkdir(parents=True)
    (parts / "package.xml").write_text("<package><name>parts</name></package>")
    trimesh.creation.box().export(parts / "tool.stl")
    mesh = (
        '<visual><geometry><mesh filename="package://parts/{}" scale="2 2 2"/></geometry></visual>'
    )
    tool = link("tcp", more=mesh.format("tool.stl") + mesh.format("lost.stl"))
    (parts / "arm.xacro").write_text(f"<robot>{arm()}{tool}</robot>")
    text = robot(
        '<xacro:include filename="$(find parts)/arm.xacro"/>',
        joint("t", "l6", "tcp", xyz="0 0 ${$(arg length) / 2}"),
    )
    name = "src/cell/urdf/cell.urdf.xacro"

    profile, said = hasty(text, name, arguments={"length": "0.2"})
    assert profile.tool.xyz == (0, 0, 0.1)
    (found,) = profile.joints[-1].link.meshes
    assert (found.file, found.xyz, found.scale) == (str(parts / "tool.stl"), (0, 0, 0.1), (2, 2, 2))
    assert "package://parts/lost.stl" in said

    with pytest.raises(InputError, match="--args length:=VALUE"):
        hasty(text, name)
    with pytest.raises(InputError, match="does not use the argument 'lenght'"):
        hasty(text, name, arguments={"length": "1", "lenght": "1"})
    with pytest.raises(InputError, match=r"package 'no_such_parts'.*--packages"):
        hasty(text.replace("find parts", "find no_such_parts"), name)


RAIL = link("cart") + joint("rail", "base", "cart", "prismatic", more=limit(0, 2))


def test_options_choose_among_arms_and_past_a_rail(hasty):
    assert hasty(robot(arm("a"), arm("b")), tip="bl6")[0].joint_names[0] == "bj1"
    assert hasty(robot(RAIL, arm(parent="cart")), base="cart")[0].base_frame == "cart"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (robot(arm("a"), arm("b")), "several arms, which end in al6, bl6.*--tip"),
        (robot(RAIL, arm(parent="cart")), "'rail' is prismatic.*--base cart"),
        (robot(arm())[:-200], "not valid XML"),
        ("<sdf/>", "holds <sdf>"),
        (robot(), "no joints"),
        (robot(arm(), link("l1")), "two links are named 'l1'"),
        (robot(arm(parent="bass")), "needs the link 'bass'"),
        (robot(arm(), joint("back", "l6", "base")), "loop"),
        (robot(arm().replace('axis xyz="0 1 0"', 'axis xyz="0 0 0"')), "axis of joint 'j2'"),
        (robot(arm().replace("0 0 0.4", "0 0 nan")), "origin of joint 'j3'"),
        (robot(arm().replace("0 0 0.4", "0 0 0,4")), "bad number"),
        (robot(arm().replace('upper="2.9"', 'upper="-3"')), "'j1' has the limits"),
        (robot(arm(scale=1000)), "in metres"),
        (robot(arm(), slides('<mimic joint="c"/>')), "mimics 'c'"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_input_is_explained(hasty, text, message):
    with pytest.raises(InputError, match=rf"arm\.urdf: .*{message}"):
        hasty(text)


def test_a_urdf_is_no_profile(tmp_path):
    for name in ("arm.urdf", "arm.txt"):
        (tmp_path / name).write_text(robot(arm()))
        with pytest.raises(InputError, match=f"trgail profile .*{name} --out"):
            load_robot(str(tmp_path / name))
