import pytest

from sedlm_keras import SedlmError, load_settings
from sedlm_keras.settings.loading import FIELDS, parse_overrides
from sedlm_keras.settings.yaml_files import format_yaml
from tests.support import ROOT


@pytest.mark.parametrize("preset", sorted(path.stem for path in (ROOT / "settings").iterdir()))
def test_preset_round_trips_through_yaml(tmp_path, preset):
    settings = load_settings(preset, {"data.drop": ["01", "no", "null"]})
    (tmp_path / "stored.yaml").write_text(format_yaml(settings.model_dump()))
    assert load_settings(tmp_path / "stored.yaml") == settings


@pytest.mark.parametrize(
    ("preset", "learning_rate", "clip_norm", "epoch_count", "gamma"),
    [
        ("tut_synthetic_2016", 1e-4, 0.5, 300, 10 / 80),
        ("tut_2016_home", 1e-3, None, 200, 10 / 120),
        ("tut_2016_residential_area", 1e-3, None, 200, 10 / 120),
        ("tut_2017", 5e-4, 0.5, 200, 10 / 120),
    ],
)
def test_preset_has_published_hyperparameters(preset, learning_rate, clip_norm, epoch_count, gamma):
    settings = load_settings(preset)
    training = settings.training
    assert (training.learning_rate, training.clip_norm) == (learning_rate, clip_norm)
    assert (training.epochs, training.patience) == (epoch_count, 50)
    assert (settings.schedule.gamma, settings.network) == (gamma, load_settings("paper").network)


def test_overrides_are_parsed_by_field_type():
    assignments = [
        "training.learning_rate=1e-4",
        "data.merge={01: no}",
        "network.memory=yes",
        "training.clip_norm=null",
    ]
    settings = load_settings("default", parse_overrides(assignments))
    assert (settings.training.learning_rate, settings.data.merge) == (1e-4, {"01": "no"})
    assert (settings.network.memory, settings.training.clip_norm) == (True, None)


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("training.learnig_rate=1", "nearest valid key is 'training.learning_rate'"),
        ("epochs=3", "nearest valid key is 'training.epochs'"),
        ("network.cnn_dropout=1.5", "network.cnn_dropout: .*less than 1; received '1.5'"),
        ("training.learning_rate=nan", "finite"),
        ("features.bands=50", "multiple of the product of network.pools"),
        ("schedule.min_ratio=0.95", "at most max_ratio"),
        ("network.causal=true", "features.level=absolute"),
        ("training.epochs", "key=value"),
    ],
)
def test_invalid_override_is_rejected(assignment, message):
    with pytest.raises(SedlmError, match=message):
        load_settings("default", parse_overrides([assignment]))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: " + "[" * 5000 + "]" * 5000, "limit"),
        ("a: &a [*a]", "limit"),
        ("a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(9)), "limit"),
        ("training: {epochs: 1, epochs: 2}", "given twice"),
        ("training:\n\tepochs: 1", "line 2: not valid YAML"),
        ("method: !!python/object/apply:os.getcwd []", "method"),
        ("extends: bad.yaml", "extends itself"),
    ],
    ids=range(7),
)
def test_invalid_yaml_file_is_rejected(tmp_path, text, message):
    (tmp_path / "bad.yaml").write_text(text)
    with pytest.raises(SedlmError, match=rf"bad\.yaml.*{message}"):
        load_settings(tmp_path / "bad.yaml")


def test_every_setting_is_documented():
    page = (ROOT / "docs/settings.md").read_text()
    assert [key for key in FIELDS if f"`{key}`" not in page] == []


def test_ensemble_is_rejected_for_other_methods_than_sedlm():
    with pytest.raises(SedlmError, match=r"network\.members must be 1 for the method cbrnn"):
        load_settings("cbrnn", {"network.members": 2})
