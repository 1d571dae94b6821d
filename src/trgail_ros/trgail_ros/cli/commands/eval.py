"""`trgail eval`."""

from arm_core.support.stopping import Interrupted
from trgail_ros.api.evaluating import evaluate
from trgail_ros.jobs.supervisor import NodeError
from trgail_ros.options import Eval


def run(options: Eval) -> None:
    result = None
    try:
        result = evaluate(**vars(options))
    except (Interrupted, NodeError) as early_end:
        result = early_end.result  # the episodes that an arm had done by then
        raise
    finally:
        if result:
            print(result.to_json() if options.json else result)
