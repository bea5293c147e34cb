"""How each kind of submission is read and its evidence collected. Nothing else asks for the kind.

A new kind is a module here that defines `KIND`, and a line in `packs/kinds.py`.
"""

from importlib import import_module

from worldseal.grader.kinds.base import Kind
from worldseal.packs import Pack

__all__ = ["Kind", "kind_of"]


def kind_of(pack: Pack) -> Kind:
    """The kind of submission that a pack takes."""
    kind: Kind = import_module(f"{__name__}.{pack.manifest.kind}").KIND
    return kind
