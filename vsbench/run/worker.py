"""The worker process. It reads one job on stdin, and writes the cause of a failure on stdout."""

import logging
import os
import re
import signal
import sys
import threading
import traceback

# From torch's allocator, the CUDA runtime, cuBLAS and cuDNN.
OUT_OF_GPU_MEMORY = r"CUDA (error: )?out of memory|CU[A-Z]+_STATUS_\w*ALLOC(ATION)?_FAILED"


def _lacking_memory(error: BaseException) -> str | None:
    if re.search(OUT_OF_GPU_MEMORY, str(error)):
        return "GPU memory"
    named = isinstance(error, MemoryError) or type(error).__name__ == "OutOfMemoryError"
    return "memory" if named or "can't allocate memory" in str(error) else None


def _exit_with_parent() -> None:
    """The parent holds stdin open, so its end, even by kill -9, ends this read."""
    os.read(0, 1)
    os._exit(1)


def main() -> None:
    for name in sys.argv[1:]:
        signal.signal(getattr(signal, name), signal.SIG_IGN)
    line = sys.stdin.buffer.readline()
    if not line.endswith(b"\n"):
        sys.exit(1)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    report = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # what a method prints is not a result
    logging.getLogger("vsbench").setLevel(logging.ERROR)  # the command has given the notices

    from vsbench.api.errors import explain
    from vsbench.results.store import JobFolder
    from vsbench.run.job import Job
    from vsbench.run.perform import perform

    job = Job.model_validate_json(line)
    try:
        perform(job)
    except (Exception, SystemExit) as error:
        if place := _lacking_memory(error):
            report.write(f"it ran out of {place}. Run again with fewer --jobs: it resumes")
        else:
            report.write(explain(error)[:2000])
        report.flush()
        JobFolder(job.folder).error_file.write_text(traceback.format_exc(), "utf-8")
        sys.exit(1)
    # Everything is stored; unloading torch would take most of a second.
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(0)


if __name__ == "__main__":
    main()
