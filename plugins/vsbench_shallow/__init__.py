"""Methods without a network: feature statistics and ridge regression."""

import vsbench


@vsbench.hookimpl
def vsbench_methods() -> list[vsbench.LazyMethod]:
    return [
        vsbench.LazyMethod(
            "salience",
            f"{__name__}.salience:Salience",
            "Feature statistics; no labels, no training",
            summarizes_by_default=True,
        ),
        vsbench.LazyMethod(
            "linear",
            f"{__name__}.ridge:Linear",
            "Ridge regression on the features",
            supervised=True,
        ),
    ]
