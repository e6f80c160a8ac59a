import pytest

from sedlm_keras import Event
from tests.annotation_files import format_raven_table, parse_text

TABLES = {
    "CSV": "Start (s),End (s),Scientific name,Common name,Confidence,File\n"
    "3.0,6.0,Strix aluco,Tawny Owl,0.9,a.wav\n6.0,9.0,nocall,nocall,1.0,a.wav\n",
    "Raven": format_raven_table(
        ["Common Name", "Species Code", "Confidence", "Begin Path", "File Offset (s)"],
        (3, 6, "Tawny Owl", "tawowl1", 0.9, "a.wav", 3),
        (0, 3, "nocall", "nocall", 1.0, "a.wav", 0),
    ),
    "Kaleidoscope": "INDIR,FOLDER,IN FILE,OFFSET,DURATION,scientific_name,common_name,confidence,lat,lon\n"
    ",,a.wav,3.0,3.0,Strix aluco,Tawny Owl,0.9,-1,-1\n",
}


@pytest.mark.parametrize("variant", TABLES)
def test_table_gives_common_names_without_nocall(tmp_path, variant):
    assert parse_text(tmp_path, TABLES[variant]) == {"a.wav": [Event(3, 6, "Tawny Owl", 0.9)]}


def test_audacity_labels_have_confidences(tmp_path):
    annotations = parse_text(tmp_path, "3.0\t6.0\tStrix aluco, Tawny Owl\t0.9000\n6.0\t9.0\tnocall, nocall\t1.0\n")
    assert annotations == {"": [Event(3, 6, "Strix aluco, Tawny Owl", 0.9)]}
