from l2o_cli.app import main

main()
