"""The older methods that the Cycle-SUM paper compares with."""

import vsbench


@vsbench.hookimpl
def vsbench_methods() -> list[vsbench.LazyMethod]:
    return [
        vsbench.LazyMethod(
            "vslstm", f"{__name__}.vslstm:VsLstm", "An LSTM that regresses the annotation", True
        ),
        vsbench.LazyMethod("vsumm", f"{__name__}.vsumm:Vsumm", "Keyframes by k-means"),
        vsbench.LazyMethod(
            "video-mmr", f"{__name__}.mmr:VideoMmr", "Keyframes by maximal marginal relevance"
        ),
    ]
