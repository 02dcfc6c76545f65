"""The `merganser` command: this process becomes the program that the package carries."""

import os
import sys
from pathlib import Path


def main() -> None:
    # The carried ncurses would look for terminals only where it was built.
    os.environ.setdefault("TERMINFO_DIRS", "/etc/terminfo:/lib/terminfo:/usr/share/terminfo")
    os.execv(Path(__file__).with_name("bin") / "merganser", ["merganser", *sys.argv[1:]])


if __name__ == "__main__":
    main()
