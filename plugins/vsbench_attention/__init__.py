"""The self-attention family: VASNet, PGL-SUM and CA-SUM."""

import vsbench


@vsbench.hookimpl
def vsbench_methods() -> list[vsbench.LazyMethod]:
    return [
        vsbench.LazyMethod("vasnet", f"{__name__}.vasnet:VasNet", "One self-attention layer", True),
        vsbench.LazyMethod(
            "pglsum", f"{__name__}.pglsum:PglSum", "Global and local attention", True
        ),
        vsbench.LazyMethod("casum", f"{__name__}.casum:CaSum", "Attention within blocks of steps"),
    ]
