"""Nests of tuples, lists and dicts, as the leaves that C works on and a way back."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any


def leaves_of(tree: Any) -> list[Any]:
    """None is a nest with no leaves."""
    if isinstance(tree, dict):
        tree = list(tree.values())
    if isinstance(tree, (tuple, list)):
        return [leaf for branch in tree for leaf in leaves_of(branch)]
    return [] if tree is None else [tree]


def _rebuild(like: Any, leaves: Iterator[Any]) -> Any:
    if isinstance(like, dict):
        return {key: _rebuild(branch, leaves) for key, branch in like.items()}
    if isinstance(like, (tuple, list)):
        branches = [_rebuild(branch, leaves) for branch in like]
        return getattr(type(like), "_make", type(like))(branches)
    return None if like is None else next(leaves)


def with_leaves(like: Any, leaves: Iterable[Any]) -> Any:
    return _rebuild(like, iter(leaves))


def matching_leaves(tree: Any, like: Any, role: str) -> list[Any]:
    """What `tree` has in the place of each leaf of `like`. None stands for a whole branch of None."""
    if tree is None or like is None:
        return [None] * len(leaves_of(like))
    if isinstance(like, dict):
        if not isinstance(tree, dict) or tree.keys() != like.keys():
            raise ValueError(
                f"{role} should be a dict with the keys {list(like)}\nNest them as their arrays are."
            )
        return [leaf for key in like for leaf in matching_leaves(tree[key], like[key], f"{role}[{key!r}]")]
    if isinstance(like, (tuple, list)):
        if not isinstance(tree, (tuple, list)) or len(tree) != len(like):
            raise ValueError(f"{role} should be a sequence of {len(like)}\nNest them as their arrays are.")
        return [
            leaf for i, branch in enumerate(like) for leaf in matching_leaves(tree[i], branch, f"{role}[{i}]")
        ]
    return [tree]
