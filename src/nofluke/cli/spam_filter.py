"""``nofluke spam filter``: one message from standard input to standard output."""

import os
import sys
from contextlib import suppress

TRY_AGAIN_LATER = 75  # EX_TEMPFAIL, on which mail systems keep the message.
_HELP = """\
Usage: nofluke spam filter --model DIR

Copy one message from standard input to standard output, adding X-Spam-Flag and
X-Spam-Status in place of any that it came with. On any failure, copy it
unchanged and exit 75.

  --model DIR  The folder that `nofluke spam train` wrote.
"""


def main(arguments: list[str]) -> int:
    # Beside other arguments, --help is a bad flag in a recipe, and must not replace the message.
    if arguments in (["--help"], ["-h"]):
        print(_HELP, end="")
        return 0
    try:
        message = sys.stdin.buffer.read()
    except BaseException as error:
        return _fail(error)
    status = 0
    try:
        message = _filtered(message, _model(arguments))
    except BaseException as error:
        status = _fail(error)
    try:
        # Python's own stream would try again at exit, and then change the exit status.
        unsent = memoryview(message)
        while unsent:
            unsent = unsent[os.write(1, unsent) :]
    except BaseException as error:
        return _fail(error)
    return status


def _model(arguments: list[str]) -> str:
    match [*arguments[0].split("=", 1), *arguments[1:]] if arguments else []:
        case ["--model", folder] if folder:
            return folder
    raise ValueError(f"expected --model DIR and nothing else; got {' '.join(arguments)!r}.")


def _filtered(message: bytes, model: str) -> bytes:
    # Imported here, so that even a broken installation passes the message through.
    from nofluke.spam.runtime.model import SpamFilter

    return SpamFilter(model).filter(message)


def _fail(error: BaseException) -> int:
    cause = str(error) or type(error).__name__
    with suppress(OSError):
        os.write(2, f"nofluke spam filter: {cause}\n".encode(errors="replace"))
    return TRY_AGAIN_LATER
