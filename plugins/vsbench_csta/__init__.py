"""CSTA: attention from an image network."""

import vsbench


@vsbench.hookimpl
def vsbench_methods() -> list[vsbench.LazyMethod]:
    about = "Attention from a CNN that sees the features as an image"
    return [vsbench.LazyMethod("csta", f"{__name__}.csta:Csta", about, supervised=True)]
