"""What is measured in a page. Each package in this folder is a probe, found by being here.

docs/architecture.md lists the files of a probe; `base.Probe` has the steps of a trial.
"""

import inspect
import pkgutil
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from typing import Any, TypeVar, cast

from pydantic import create_model

from worldseal.sandbox.base import Model

T = TypeVar("T")
M = TypeVar("M", bound=Model)


class EvidenceFields(Model):
    """The base of the fields that a probe adds to `Evidence`. Each needs a default."""


class FrameFields(Model):
    """The base of the fields that a probe adds to `Frame`. Each needs a default."""


def find_classes(module: str, base: type[T]) -> dict[str, type[T]]:
    """By probe name, the subclass of `base` in each probe's module of this name, if it has one."""
    names = (probe.name for probe in pkgutil.iter_modules(__path__) if probe.ispkg)
    return {name: found for name in names if (found := find_class(name, module, base))}


def find_class(probe: str, module: str, base: type[T]) -> type[T] | None:
    """The same for one probe, without importing the others."""
    if find_spec(path := f"{__name__}.{probe}.{module}"):
        for _, defined in inspect.getmembers(import_module(path), inspect.isclass):
            if defined.__module__ == path and issubclass(defined, base):
                return defined
    return None


def with_probe_fields(module: str, base: type[Model]) -> Callable[[type[M]], type[M]]:
    """A decorator that makes a model inherit from each class that `find_classes` finds."""

    def extend(model: type[M]) -> type[M]:
        # Python wants a subclass listed before the class that it extends.
        parts = sorted(find_classes(module, base).values(), key=lambda part: -len(part.mro()))
        fields = [name for part in (model, *parts) for name in inspect.get_annotations(part)]
        if twice := {name for name in fields if fields.count(name) > 1}:
            raise TypeError(f"a probe redefines {model.__name__}.{min(twice)}; rename its field")
        options: dict[str, Any] = {"__module__": model.__module__, "__doc__": model.__doc__}
        return cast(type[M], create_model(model.__name__, __base__=(*parts, model), **options))

    return extend
