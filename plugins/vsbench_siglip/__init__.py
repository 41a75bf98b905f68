"""SigLIP (Zhai et al., ICCV 2023): an extractor, and a method that scores it by a query."""

from pathlib import Path

import vsbench


class Siglip(vsbench.Extractor):
    name = "siglip"
    description = "SigLIP's 768 image features, which the method query compares with text"

    def load(self, model: str, weights: Path | None, device: str) -> vsbench.Encoder:
        if weights:
            raise vsbench.VsbenchError("it takes its weights from Hugging Face, not from --weights")
        from vsbench_siglip.towers import image_encoder

        return image_encoder(device)


@vsbench.hookimpl
def vsbench_extractors() -> list[type[vsbench.Extractor]]:
    return [Siglip]


@vsbench.hookimpl
def vsbench_methods() -> list[vsbench.LazyMethod]:
    about = "How well each frame fits the query; no labels, no training"
    return [vsbench.LazyMethod("query", f"{__name__}.query:Query", about, summarizes_queries=True)]
