"""How a result was reached, in enough detail to reproduce it."""

from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType

from nofluke import __version__
from nofluke.fitting.versions import core_versions
from nofluke.report.blocks import Facts
from nofluke.splitting.plan import Plan


@dataclass(frozen=True)
class Method:
    """The test and the splits in words, the seed, and the versions in use."""

    test: str
    splits: str
    random_state: int
    versions: Mapping[str, str]


def describe_method(test: str, plan: Plan) -> Method:
    versions = MappingProxyType({"nofluke": __version__, **core_versions()})
    return Method(test, plan.description, plan.random_state, versions)


def method_facts(method: Method, *more: tuple[str, str]) -> Facts:
    versions = ", ".join(f"{name} {version}" for name, version in method.versions.items())
    items = [("Splits", method.splits), ("Test", method.test), *more]
    items += [("Seed", str(method.random_state)), ("Versions", versions)]
    return Facts("Method", items, detail=True)
