import pytest

from tests.lifelong.support import HZ_BY_TASK
from tests.support import write_clips


@pytest.fixture(scope="session")
def sites(tmp_path_factory):
    """A directory of task/label/clip.wav, with two sample rates."""
    directory = tmp_path_factory.mktemp("sites")
    for seed, (task, hz_by_label) in enumerate(HZ_BY_TASK.items()):
        write_clips(directory / task, hz_by_label, clip_count=7, seed=seed, sample_rate=8000 * (1 + seed % 2))
    return directory
