from unittest import mock

import numpy as np

from sedlm_keras.lifelong.ensemble import TransformerEnsemble
from sedlm_keras.lifelong.synf import ForestTransformer
from sedlm_keras.lifelong.transformer import LearnerConfig
from tests.lifelong.support import generate_datasets


def test_voters_use_the_holdout_for_their_own_transformer_and_all_clips_for_others():
    ensemble = TransformerEnsemble(LearnerConfig(trees=3))
    datasets = generate_datasets(2)
    for name, (spectrograms, labels) in datasets.items():
        ensemble.add_task(name, spectrograms, labels)
    with mock.patch.object(
        ForestTransformer, "fit_voter", autospec=True, side_effect=ForestTransformer.fit_voter
    ) as spy:
        for name, (spectrograms, _) in datasets.items():
            np.testing.assert_allclose(ensemble.compute_votes(name, spectrograms).sum(-1), 1, rtol=1e-5)
    assert [len(call.args[-1]) for call in spy.call_args_list] == [39, 120, 120, 39]
