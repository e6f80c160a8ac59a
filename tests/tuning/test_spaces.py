import pytest

from sedlm_keras import SedlmError, load_settings
from sedlm_keras.settings import apply_overrides
from sedlm_keras.tuning.oracles import create_oracle
from sedlm_keras.tuning.spaces import SearchSpace


@pytest.mark.parametrize("name", ["default", "paper"])
def test_random_points_of_a_bundled_space_are_valid_settings(name):
    settings = load_settings(name)
    space = SearchSpace(name, settings)
    oracle = create_oracle("random", "event_f1", space, 0)
    for _ in range(40):
        overrides = space.decode_overrides(oracle._random_values())
        assert apply_overrides(settings, overrides) != settings
        assert ("schedule.max_ratio" in overrides) == (overrides["schedule.kind"] == "constant")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("training.learning_rte: {min: 1, max: 2}", "nearest valid key is 'training.learning_rate'"),
        ("network.cnn_dropout: {min: 0, max: 2}", "less than 1"),
        ("network.cnn_dropout: {min: 0, max: 0.5, log: true}", "log scale"),
        ("schedule.kind: {choices: [sine]}", "published"),
        ("schedule.gamma: {min: 1, max: 2, when: {schedule.kind: [linear]}}", "must be declared before it"),
    ],
)
def test_invalid_space_is_rejected_with_its_path_and_cause(space_path, text, message):
    space_path.write_text(text)
    with pytest.raises(SedlmError, match=rf"space\.yaml.*{message}"):
        SearchSpace(space_path, load_settings())
