from mnemoface.cli import main

main()
