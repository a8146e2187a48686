from roundproof_cli.main import main

main()
