"""Check a job's options and print its nodes as JSON. The launch files call this."""

import json
import sys
from dataclasses import asdict

from trgail_ros.cli.main import parse_options, plan_nodes, short_errors


def main() -> None:
    with short_errors():
        specs = plan_nodes(parse_options(sys.argv[1:]))
        print(json.dumps([asdict(spec) for spec in specs]))
