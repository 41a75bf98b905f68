file: ../README.md
suites: {summe-resnet18: SumMe, tvsum-resnet18: TVSum}
methods: [linear, vasnet, pglsum, salience, drdsn, casum, cyclesum, cyclesum-untrained, sumgan, position, projection, constant]
