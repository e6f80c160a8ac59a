import pytest
from hypothesis import given
from hypothesis import strategies as st

from sedlm_keras import Event
from sedlm_keras.annotations.writers import OutputFormat, format_events
from tests.annotation_files import parse_text, read_events, write_audio, write_file


def generate_texts(alphabet):
    return st.text(alphabet, min_size=1, max_size=6).filter(lambda text: text == text.strip())


def generate_event_lists(labels, confidence):
    def create_event(onset_us, duration_us, label):
        return Event(onset_us / 1e6, (onset_us + duration_us) / 1e6, label, confidence)

    return st.lists(st.builds(create_event, st.integers(0, 10**10), st.integers(0, 10**7), labels), max_size=4)


TEXTS = generate_texts("ab1 \t\"'=+-@,;<>&#\\")
# Without quoting, a label that is itself quoted or escaped cannot be told from its content.
UNQUOTED_TEXTS = generate_texts("ab1 \"'=+-@,;<>&#\\").filter(lambda text: text[0] not in "\"'")


@pytest.mark.parametrize(("output_format", "confidence"), [(OutputFormat.DCASE, None), (OutputFormat.JSON, 0.5)])
@given(data=st.data())
def test_format_for_several_recordings_round_trips(tmp_path_factory, output_format, confidence, data):
    names = TEXTS.map("{}.wav".format)
    annotations = data.draw(st.dictionaries(names, generate_event_lists(TEXTS, confidence), min_size=1, max_size=3))
    text = format_events(annotations, output_format)
    assert parse_text(tmp_path_factory.getbasetemp(), text, f"a.{output_format}") == annotations


@pytest.mark.parametrize(
    ("output_format", "name", "confidence"),
    [
        (OutputFormat.AUDACITY, "", None),
        (OutputFormat.RAVEN, "", 0.5),
        (OutputFormat.RAVEN, "C:\\my audio\\a.wav", 0.5),
    ],
)
@given(data=st.data())
def test_format_for_one_recording_round_trips(tmp_path_factory, output_format, name, confidence, data):
    events = data.draw(generate_event_lists(UNQUOTED_TEXTS, confidence))
    annotations = parse_text(tmp_path_factory.getbasetemp(), format_events({name: events}, output_format))
    assert annotations == ({name: events} if events else {})


def test_formulas_are_escaped():
    text = format_events({"=a.wav": [Event(0, 1, "=1+1"), Event(0, 1, "@x"), Event(0, 1, "-")]}, OutputFormat.DCASE)
    assert [line.split("\t")[::3] for line in text.splitlines()[1:]] == [
        ["'=a.wav", "'=1+1"],
        ["'=a.wav", "'@x"],
        ["'=a.wav", "-"],
    ]


def test_audacity_labels_are_not_quoted():
    text = format_events({"": [Event(0, 1, 'said "hi", twice'), Event(1, 2, "-a\tb")]}, OutputFormat.AUDACITY)
    assert text == '0.000000\t1.000000\tsaid "hi", twice\n1.000000\t2.000000\t-a b\n'


def test_raven_table_locates_its_audio():
    header, row = format_events({"C:\\survey\\a.wav": [Event(1.5, 2, "owl", 0.9)]}, OutputFormat.RAVEN).splitlines()
    cells = dict(zip(header.split("\t"), row.split("\t"), strict=True))
    assert cells["Begin Path"] == "C:\\survey\\a.wav"
    assert cells["Begin File"] == "a.wav"
    assert cells["File Offset (s)"] == "1.500000"


def test_raven_table_in_another_directory_reads_back(tmp_path):
    write_audio(tmp_path, "card/a.wav")
    text = format_events({str(tmp_path / "card/a.wav"): [Event(1, 2, "owl", 0.3)]}, OutputFormat.RAVEN)
    assert read_events(write_file(tmp_path / "out/x/table.txt", text)) == {"a.wav": [(1, 2, "owl")]}
