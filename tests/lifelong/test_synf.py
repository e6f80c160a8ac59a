import numpy as np
from sklearn.ensemble import ExtraTreesClassifier

from sedlm_keras.lifelong.synf import ForestTransformer
from tests.lifelong.support import generate_datasets


def test_leaves_and_class_frequencies_match_scikit_learn():
    spectrograms, labels = generate_datasets(1)["0"]
    _, class_indices = np.unique(labels, return_inverse=True)
    inputs = spectrograms.reshape(len(spectrograms), -1)
    reference = ExtraTreesClassifier(5, max_depth=4, random_state=0).fit(inputs[::2], class_indices[::2])
    forest = ForestTransformer.from_trees([estimator.tree_ for estimator in reference.estimators_], use_dct=False)
    leaves = forest.transform(spectrograms)
    voter = forest.fit_voter(leaves[::2], class_indices[::2])
    np.testing.assert_array_equal(leaves - forest.arrays["roots"], reference.apply(inputs))
    np.testing.assert_allclose(voter(leaves), reference.predict_proba(inputs), atol=1e-6)
