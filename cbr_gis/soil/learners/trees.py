"""Fitted scikit-learn trees as plain arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cbr_gis.soil.learners import State

MAX_DEPTH = 200
_CELLS = 50_000  # rows × trees walked together: small enough to stay in the processor's cache


def pack(trees: Sequence[Any]) -> State:
    """Join the nodes of all trees into one set of arrays. A leaf is its own child."""
    parts = [tree.tree_ for tree in trees]
    roots = np.cumsum([0] + [part.node_count for part in parts[:-1]])
    children = []
    for root, part in zip(roots, parts, strict=True):
        both = np.c_[part.children_left, part.children_right]
        children.append(root + np.where(both < 0, np.arange(len(both))[:, None], both))
    return {
        "roots": roots,
        "depth": np.array(max(part.max_depth for part in parts)),
        "children": np.concatenate(children),
        "feature": np.concatenate([part.feature for part in parts]).clip(0),
        "threshold": np.concatenate([part.threshold for part in parts]),
        "value": np.concatenate([part.value[:, 0, 0] for part in parts]),
    }


def leaves(state: State, x: np.ndarray) -> np.ndarray:
    """The node in which each row ends, for each tree: (rows, trees)."""
    x = np.ascontiguousarray(x, np.float32).astype(float)  # scikit-learn splits on single precision
    roots, children = state["roots"], state["children"].ravel()
    found = np.empty((len(x), len(roots)), np.intp)
    block = max(1, _CELLS // len(roots))
    for start in range(0, len(x), block):
        rows = x[start : start + block]
        row_start = np.arange(len(rows))[:, None] * x.shape[1]
        node = np.broadcast_to(roots, (len(rows), len(roots)))
        for _ in range(min(int(state["depth"]), MAX_DEPTH)):
            right = rows.take(row_start + state["feature"].take(node)) > state["threshold"].take(node)
            node = children.take(2 * node + right)
        found[start : start + block] = node
    return found


def leaf_values(state: State, x: np.ndarray) -> np.ndarray:
    """Each tree's prediction for each row: (rows, trees)."""
    return state["value"].take(leaves(state, x))
