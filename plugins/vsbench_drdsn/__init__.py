"""DR-DSN."""

import vsbench


@vsbench.hookimpl
def vsbench_methods() -> list[vsbench.LazyMethod]:
    about = "An LSTM rewarded for diverse, representative selections"
    return [vsbench.LazyMethod("drdsn", f"{__name__}.drdsn:DrDsn", about)]
