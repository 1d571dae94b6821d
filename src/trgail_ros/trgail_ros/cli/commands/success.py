"""`trgail success`."""

import shlex

from trgail_ros.api.success import learn_success
from trgail_ros.options import Success


def run(options: Success) -> None:
    result = learn_success(**vars(options))
    held_out = result.held_out
    print(f"Wrote {result.classifier}, which looks through {', '.join(result.cameras)}.")
    print("Each take was judged by a network that had not learned from it.")
    rate = f"{held_out.false_success_rate:.0%}"
    print(f"False successes: {held_out.false_successes} of {held_out.takes} takes ({rate}).")
    successes = held_out.takes - held_out.failed_takes
    print(f"Missed successes: {held_out.missed_successes} of {successes}.")
    if held_out.failed_takes:
        passed = f"{held_out.failed_takes_passed} of {held_out.failed_takes}"
        print(f"Failed takes that passed for a success: {passed}.")
    else:
        print(
            "No take failed, so near misses are untested. Record some, and keep them as failures."
        )
    print(f"Next: give --success {shlex.quote(str(result.classifier))} to train, run or eval.")
