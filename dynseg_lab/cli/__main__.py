from dynseg_lab.cli import main

main()
