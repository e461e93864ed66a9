"""Say what is wrong with a command line, and where to look."""

from cyclopts import CycloptsError
from cyclopts.exceptions import MissingArgumentError, UnknownOptionError, UnusedCliTokensError

from nofluke.errors import listing

# What people type from habit, and what a command may call it instead.
_OTHER_NAMES = {
    "--metric": ("--scoring",),
    "--model": ("--models",),
    "--models": ("--model",),
    "--target": ("--response",),
    "--groups": ("--factor",),
    "--cv": ("--folds",),
    "--folds": ("--cv",),
    "--random-state": ("--seed",),
    "--n-jobs": ("--jobs",),
    "--output": ("--report",),
}


def explain(error: CycloptsError) -> str:
    command = " ".join(["nofluke", *(error.command_chain or ())])
    return f"{_cause(error)} See '{command} --help'."


def _cause(error: CycloptsError) -> str:
    if isinstance(error, UnusedCliTokensError):
        return (
            f"Did not expect {listing(error.unused_tokens or ())}. Put a flag before it, or join "
            "a flag's values with commas."
        )
    if isinstance(error, MissingArgumentError) and error.argument is not None:
        return f"{error.argument.name} is required, with a value."
    if isinstance(error, UnknownOptionError):
        typed = (error.token.keyword or error.token.value).partition("=")[0]
        known = {name for argument in error.argument_collection for name in argument.names}
        for name in known.intersection(_OTHER_NAMES.get(typed, ())):
            return f"There is no {typed} here. Did you mean {name}?"
    return str(error)
