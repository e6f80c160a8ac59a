import pytest


@pytest.fixture
def space_path(tmp_path):
    path = tmp_path / "space.yaml"
    path.write_text(
        "training.learning_rate: {min: 0.003, max: 0.03, log: true}\nnetwork.channels: {choices: [[2], [6]]}\n"
    )
    return path
