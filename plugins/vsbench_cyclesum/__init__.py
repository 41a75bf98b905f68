"""Cycle-SUM, its ablations and SUM-GAN."""

from typing import Any

import vsbench

_METHODS = [
    ("cyclesum", "cyclesum:CycleSum", "Cycle-consistent adversarial LSTM networks"),
    ("cyclesum-c", "ablations:NoAdversary", "Cycle-SUM without the adversarial loss"),
    ("cyclesum-1g", "ablations:OneGan", "Cycle-SUM with the forward generator and critic only"),
    ("cyclesum-2g", "ablations:TwoGans", "Cycle-SUM without the cycle loss"),
    ("cyclesum-gf", "ablations:ForwardCycle", "Cycle-SUM with the forward cycle only"),
    ("cyclesum-gb", "ablations:BackwardCycle", "Cycle-SUM with the backward cycle only"),
    ("cyclesum-untrained", "ablations:Untrained", "Control: Cycle-SUM's selector as initialised"),
    ("sumgan", "sumgan:SumGan", "An LSTM selector, a VAE and a discriminator"),
]


@vsbench.hookimpl
def vsbench_methods() -> list[vsbench.LazyMethod]:
    roles: dict[str, Any] = {
        "cyclesum": "method",
        "sumgan": "method",
        "cyclesum-untrained": "control",
    }
    return [
        vsbench.LazyMethod(name, f"{__name__}.{path}", text, role=roles.get(name, "ablation"))
        for name, path, text in _METHODS
    ]
