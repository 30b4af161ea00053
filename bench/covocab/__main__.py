from covocab.cli import main

main()
