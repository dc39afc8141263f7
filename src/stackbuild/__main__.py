from stackbuild.cli.main import main

main()
