import pytest

from tests.annotation_files import read_events, write_audio, write_file

HEADER = "label,onset_s,offset_s,onset_sample,offset_sample,notated_path,annot_path,sequence,annotation\n"
TABLES = {
    "generic-seq": HEADER + "1,0.5,1.25,500,1250,/missing/a.wav,/missing/a.wav.not.mat,0,0\n",
    "generic-seq in samples": HEADER + "1,,,500,1250,a.wav,a.csv,0,0\n",
    "generic-seq without audio paths": HEADER + "1,0.5,1.25,None,None,None,/missing/a.wav.not.mat,0,0\n",
    "simple-seq": "onset_s,offset_s,label\n0.5,1.25,1\n",
}


@pytest.mark.parametrize("variant", TABLES)
def test_table_is_read(tmp_path, variant):
    write_audio(tmp_path, "a.wav")
    assert read_events(write_file(tmp_path / "a.wav.csv", TABLES[variant])) == {"a.wav": [(0.5, 1.25, "1")]}


def test_sample_indices_named_hz_are_times(tmp_path):
    write_audio(tmp_path, "a.wav")
    text = (
        "label,onset_s,offset_s,onset_Hz,offset_Hz,audio_file,annot_file,sequence,annotation\n"
        "i,None,None,1000,2000,a.wav,a.xml,0,0\n"
    )
    assert read_events(write_file(tmp_path / "t.csv", text)) == {"a.wav": [(1, 2, "i")]}
