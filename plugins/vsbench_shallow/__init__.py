"""Methods without a network: feature statistics and ridge regression."""

import vsbench


@vsbench.hookimpl
def vsbench_methods() -> list[vsbench.LazyMethod]:
    ridge, about = f"{__name__}.ridge", "Ridge regression on the features"
    return [
        vsbench.LazyMethod(
            "salience",
            f"{__name__}.salience:Salience",
            "Feature statistics; no labels, no training",
            summarizes_by_default=True,
        ),
        vsbench.LazyMethod("linear", f"{ridge}:Linear", about, supervised=True),
        vsbench.LazyMethod(
            "blend", f"{ridge}:Blend", f"{about} and their statistics", supervised=True
        ),
    ]
