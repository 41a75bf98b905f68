from vsbench.cli.main import main

main()
