import pytest

from sedlm_keras import Event
from tests.annotation_files import parse_text


@pytest.mark.parametrize("total_row", ["Total\t\t4.0\t6.5\t2.5\t", "\tSum:\t\t\t2.5\t"])
def test_total_row_of_an_elan_export_is_no_event(tmp_path, total_row):
    text = f"calls\t\t1.0\t2.0\t1.0\towl\nTotal\t\t3.0\t4.5\t1.5\twren\n{total_row}\n"
    assert parse_text(tmp_path, text) == {"": [Event(1, 2, "owl"), Event(3, 4.5, "wren")]}


def test_total_is_a_valid_label(tmp_path):
    assert parse_text(tmp_path, "1\t2\ttotal\n") == {"": [Event(1, 2, "total")]}
