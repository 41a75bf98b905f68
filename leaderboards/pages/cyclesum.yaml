title: Does Cycle-SUM work?
introduction:
  - >-
    Each answer comes from two-sided paired t-tests over videos, on F and on tau, in both ResNet-18
    suites. A video's seeds are averaged first. Within a question, intervals (95%) and p are
    corrected for the number of tests (Bonferroni). Chance is a method's own scores, shifted in time.
suites: [summe-resnet18, tvsum-resnet18]
questions:
  - {ask: "Does Cycle-SUM beat chance?", order: [cyclesum, chance]}
  - {ask: "Does it beat its own untrained selector?", order: [cyclesum, cyclesum-untrained]}
  - {ask: "Does it beat SUM-GAN?", order: [cyclesum, sumgan]}
  - ask: Does the paper's order of ablations hold?
    order: [cyclesum, cyclesum-gf, cyclesum-gb, cyclesum-2g, cyclesum-1g, cyclesum-c]
limits:
  - >-
    These runs differ from the paper's. The features are ResNet-18 at every 30th frame, not
    GoogLeNet at every 15th. SumMe has 24 of its 25 videos. Five folds test every video once, where
    the paper draws five random splits. Scores go to the knapsack as they are, not as 0/1 keyframes.
    SUM-GAN is as wide as Cycle-SUM, which is narrower than in its own paper.
  - >-
    The paper leaves open the loss weights, learning rate, epochs, latent size, critic size and decoder
    input, and we know of no code by its authors. Ours were fixed from loss curves and score
    statistics before any result was scored; docs/methods/cyclesum.md lists them.
  - >-
    So the answers hold for Cycle-SUM as its paper describes it, with those choices, on these
    features. They do not show that the paper's own runs gave other figures than it prints, nor that no
    setting could do better. A test that cannot tell is no evidence of equality: read its interval.
    The ablations have one seed each, so the variation between seeds is part of their noise.
