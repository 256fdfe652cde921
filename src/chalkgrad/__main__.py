from chalkgrad.cli.main import main

main()
