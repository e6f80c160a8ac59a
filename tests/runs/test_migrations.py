from sedlm_keras.outputs.manifest import FORMAT_VERSION
from sedlm_keras.runs.migrations import migrate_settings


def test_version_1_gets_the_values_that_it_was_trained_with():
    settings = migrate_settings({"method": "ctc", "network.members": None, "augmentation.contrast": 0.2}, 1)
    assert settings["network.members"] == 1
    assert settings["training.monitor"] == "val_token_error_rate"
    assert settings["augmentation.contrast"] == 0.2
    assert settings["augmentation.mask_bands"] == 0


def test_current_version_is_unchanged():
    assert migrate_settings({"network.members": None}, FORMAT_VERSION) == {"network.members": None}
