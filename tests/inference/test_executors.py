import time

from sedlm_keras.inference.executors import open_local_pool


def test_pending_jobs_are_bounded():
    submitted = []
    items = (submitted.append(index) or 0.001 for index in range(50))
    with open_local_pool(2, use_processes=False) as pool:
        for completed_count, _ in enumerate(pool.map_unordered(time.sleep, items)):
            assert len(submitted) - completed_count <= pool.max_pending_count
    assert completed_count == 49


def test_slow_job_does_not_delay_the_others():
    with open_local_pool(2, use_processes=False) as pool:
        assert [seconds for seconds, _ in pool.map_unordered(time.sleep, [0.5, *[0] * 10])][-1] == 0.5
