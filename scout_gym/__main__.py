"""`python -m scout_gym`."""

from scout_gym.cli import main

if __name__ == "__main__":
    main()
