"""SynF: the representation is the leaf index in each tree of a forest, and a voter is the class frequency per leaf."""

from typing import Any, Self

import numpy as np

from sedlm_keras.lifelong.features import compute_dct_features
from sedlm_keras.lifelong.transformer import LearnerConfig, Transformer, Voter

MAX_DEPTH = 30
DEFAULT_TREE_COUNTS = {"stft28": 10, "logmel": 40}


def _compute_inputs(spectrograms: np.ndarray, use_dct: bool) -> np.ndarray:
    return compute_dct_features(spectrograms) if use_dct else spectrograms.reshape(len(spectrograms), -1)


class ForestTransformer(Transformer):
    """Extremely randomized trees, with the nodes of all trees in one index space.

    The arrays are `roots` (trees,); `children` (2, nodes), in which a leaf is its own child; each split's `columns`
    and `thresholds`, (nodes,); and `by_shapes`, which is true if the inputs are DCT coefficients.
    """

    @classmethod
    def fit(cls, spectrograms: np.ndarray, class_indices: np.ndarray, config: LearnerConfig, seed: int) -> Self:
        from sklearn.ensemble import ExtraTreesClassifier

        tree_count = config.trees or DEFAULT_TREE_COUNTS[config.features]
        use_dct = config.features == "logmel"
        max_features = None if use_dct else "sqrt"
        forest = ExtraTreesClassifier(tree_count, max_depth=MAX_DEPTH, max_features=max_features, random_state=seed)
        forest.fit(_compute_inputs(spectrograms, use_dct), class_indices)
        return cls.from_trees([estimator.tree_ for estimator in forest.estimators_], use_dct)

    @classmethod
    def from_trees(cls, trees: list[Any], use_dct: bool) -> Self:
        """Converts scikit-learn's `tree_` objects."""
        roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
        children = []
        for root, tree in zip(roots, trees, strict=True):
            is_leaf = tree.children_left < 0
            node_indices = np.arange(tree.node_count)
            children.append(root + np.where(is_leaf, node_indices, [tree.children_left, tree.children_right]))
        return cls(
            {
                "by_shapes": np.array(use_dct),
                "roots": roots,
                "children": np.concatenate(children, 1).astype("int32"),
                "columns": np.concatenate([tree.feature for tree in trees]).clip(0).astype("int32"),
                "thresholds": np.concatenate([tree.threshold for tree in trees]),
            }
        )

    def transform(self, spectrograms: np.ndarray) -> np.ndarray:
        """Returns each clip's leaf index in each tree, (clips, trees)."""
        inputs = _compute_inputs(spectrograms, use_dct=bool(self.arrays["by_shapes"]))
        nodes = np.tile(self.arrays["roots"], (len(inputs), 1))
        for _ in range(MAX_DEPTH):
            goes_right = np.take_along_axis(inputs, self.arrays["columns"][nodes], 1) > self.arrays["thresholds"][nodes]
            nodes = self.arrays["children"][goes_right.astype(int), nodes]
        return nodes

    def fit_voter(self, representations: np.ndarray, class_indices: np.ndarray) -> Voter:
        counts = np.zeros((len(self.arrays["columns"]), class_indices.max() + 1), "float32")
        np.add.at(counts, (representations, class_indices[:, None]), 1)
        counts[~counts.any(1)] = 1  # an empty leaf predicts the uniform distribution
        frequencies = counts / counts.sum(1, keepdims=True)
        return lambda leaves: sum(frequencies[tree_leaves] for tree_leaves in leaves.T) / leaves.shape[1]


TRANSFORMER_CLASS = ForestTransformer
