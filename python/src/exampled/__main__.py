"""`python -m exampled`, which is the `exampled` command."""

import sys

from exampled._extension import IS_COMPILED

if __name__ == "__main__":
    if not IS_COMPILED:
        sys.exit("exampled: this is the pure wheel, which has no command; install the compiled one")
    from _exampled_command import main

    sys.exit(main())
