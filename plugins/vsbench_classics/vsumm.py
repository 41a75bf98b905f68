"""VSUMM (De Avila et al., 2011), on features in place of colour histograms."""

import warnings

import numpy as np
from pydantic import Field
from scipy.cluster.vq import kmeans2

import vsbench
from vsbench import Array


class Vsumm(vsbench.Method):
    """Keyframes by k-means."""

    name = "vsumm"
    reference = vsbench.Paper(
        "Sandra Eliza Fontes de Avila and Ana Paula Brandão Lopes and Antonio da Luz and Arnaldo "
        "de Albuquerque Araújo",
        "VSUMM: A mechanism designed to produce static video summaries and a novel evaluation "
        "method",
        "Pattern Recognition Letters",
        2011,
        journal=True,
    )

    class Options(vsbench.Options):
        distance: float = Field(0.6, gt=0)
        """Between unit rows: neighbours further apart add a cluster, and nearer keyframes merge."""

    def score(self, video: vsbench.Video, ctx: vsbench.Context) -> Array:
        unit, far = vsbench.unit_rows(video.features), self.options.distance
        count = 1 + int((np.linalg.norm(np.diff(unit, axis=0), axis=1) > far).sum())
        first = np.array([run.mean(axis=0) for run in np.array_split(unit, count)])
        with warnings.catch_warnings(action="ignore"):  # an empty cluster just has no keyframe
            centres, cluster = kmeans2(unit, first, minit="matrix")
        by_nearness = np.argsort(np.linalg.norm(unit - centres[cluster], axis=1), kind="stable")
        nearest = by_nearness[np.unique(cluster[by_nearness], return_index=True)[1]]
        kept: list[int] = []
        for step in np.sort(nearest):
            if (np.linalg.norm(unit[kept] - unit[step], axis=1) > far).all():
                kept.append(step)
        return np.isin(np.arange(len(unit)), kept).astype(np.float32)
