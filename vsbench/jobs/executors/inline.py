"""Running jobs in this process, one after another, where a debugger can stop in them."""

import contextlib
import sys
from collections.abc import Iterator, Sequence

from vsbench.jobs.attempt import attempt
from vsbench.jobs.executors.local import Outcomes
from vsbench.jobs.job import Job
from vsbench.provenance.modules import own_files


@contextlib.contextmanager
def _as_in_a_worker() -> Iterator[None]:
    modules = set(sys.modules)
    threads = sys.modules["torch"].get_num_threads() if "torch" in sys.modules else None
    try:
        with contextlib.redirect_stdout(sys.stderr):  # what a method prints is not a result
            yield
    finally:
        if torch := sys.modules.get("torch"):
            torch.set_flush_denormal(False)
            torch.set_num_threads(threads or torch.get_num_threads())
        # The next job imports them again, which is how it learns that it rests on them.
        for name in sys.modules.keys() - modules:
            if own_files({name}):
                del sys.modules[name]


def run_inline(jobs: Sequence[Job]) -> Outcomes:
    for job in jobs:
        with _as_in_a_worker():
            cause = attempt(job, own_process=False)
        yield [(job, cause)]
