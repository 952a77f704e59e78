"""`python -m risorius`, for where the command is not on the PATH."""

from risorius.cli import main

if __name__ == "__main__":
    main()
