"""A spam filter. Its names load on first use, since delivery starts Python once a message."""

from importlib import import_module

_EXPORTS = {
    "explanation": ["explain"],
    "runtime.features": ["FEATURE_GROUPS"],
    "runtime.mail.mailboxes": ["read_mail"],
    "runtime.mail.message": ["parse_message"],
    "runtime.model": ["SpamFilter"],
    "studying.analysis": ["study"],
    "training.checking": ["check"],
    "training.updates": ["learn", "train"],
    "training.vectorizer": ["MailVectorizer"],
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}

__all__ = sorted(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'nofluke.spam' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"nofluke.spam.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return list(__all__)
