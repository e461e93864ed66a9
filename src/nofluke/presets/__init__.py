"""Ready-made models for a raw table, and a user's own from a file."""

from nofluke.presets.build import BuiltModels, build_models
from nofluke.presets.preparing import Preparation, preparation

__all__ = ["BuiltModels", "Preparation", "build_models", "preparation"]
