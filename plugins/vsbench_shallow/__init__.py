"""Methods without a network: feature statistics and ridge regression."""

import vsbench


@vsbench.hookimpl
def vsbench_methods() -> list[vsbench.LazyMethod]:
    return [
        vsbench.LazyMethod(name, f"{__name__}.{path}", text, supervised)
        for name, path, text, supervised in [
            ("salience", "salience:Salience", "Feature statistics; no labels, no training", False),
            ("linear", "ridge:Linear", "Ridge regression on the features", True),
            ("blend", "ridge:Blend", "Ridge regression on the features and their statistics", True),
        ]
    ]
