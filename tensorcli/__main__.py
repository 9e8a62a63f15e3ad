from tensorcli.cli import main

main()
