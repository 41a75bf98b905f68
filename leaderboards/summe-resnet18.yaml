dataset: summe-resnet18
splits: cv5
rank_by: tau
methods:
  - {name: cyclesum, seeds: 3}
  - {name: sumgan, seeds: 3}
  - {name: cyclesum-untrained, seeds: 3}
  - {name: uniform, seeds: 3}
  - {name: random, seeds: 3}
  - {name: constant, seeds: 3}
  - {name: salience, seeds: 3}
  - {name: linear, seeds: 3}
  - {name: drdsn, seeds: 3}
  - {name: cyclesum-c, seeds: 1}
  - {name: cyclesum-1g, seeds: 1}
  - {name: cyclesum-2g, seeds: 1}
  - {name: cyclesum-gf, seeds: 1}
  - {name: cyclesum-gb, seeds: 1}
  - {name: vasnet, seeds: 3}
  - {name: casum, seeds: 3}
  - {name: pglsum, seeds: 3}
