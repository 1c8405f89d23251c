"""The program `clearwell`, as a process of its own."""

import atexit
import gc


def start() -> None:
    # The libraries' million objects live to the end, and searching them for garbage takes half a second in all.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    from clearwell.cli import main

    main()


if __name__ == "__main__":
    start()
