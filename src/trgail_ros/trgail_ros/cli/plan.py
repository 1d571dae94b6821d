"""Check a job's options and print its nodes as JSON. The launch files call this."""

import json
import sys
from dataclasses import asdict

from trgail_ros.cli.main import parse, short_errors


def main() -> None:
    with short_errors():
        command, options = parse(sys.argv[1:])
        print(json.dumps([asdict(spec) for spec in command.plan(options)]))
