import runpy

import pytest

from trgail_ros.jobs import node_specs


@pytest.mark.parametrize(
    ("users", "ours"), [("rmw_zenoh_cpp", "rmw_fastrtps_cpp"), ("rmw_cyclonedds_cpp", None)]
)
def test_a_simulated_job_leaves_only_a_middleware_that_cannot_stay_local(users, ours, monkeypatch):
    monkeypatch.setenv("RMW_IMPLEMENTATION", users)
    environment = runpy.run_path(node_specs.__file__)["LOCAL_ONLY"]
    assert environment.get("RMW_IMPLEMENTATION") == ours
