"""Stands in for `ai_edge_litert.interpreter` where LiteRT's library is missing.

A test is then skipped as it starts LiteRT, and the others in its file still run.
"""

from unittest.mock import sentinel

OpResolverType = sentinel


def Interpreter(*_: object, **__: object) -> None:
    raise ModuleNotFoundError("LiteRT's library is not installed", name=__name__)
