"""The onset and offset of each row of a table, in seconds."""

from sedlm_keras.annotations.columns import DURATION_KEYS, OFFSET_KEYS, ONSET_KEYS, TimeUnit, find_filled_key
from sedlm_keras.annotations.fields import MISSING_VALUES, is_time, parse_time
from sedlm_keras.annotations.records import ReadOptions
from sedlm_keras.annotations.table import FILENAME, Table
from sedlm_keras.audio.reading import read_audio_info
from sedlm_keras.errors import SedlmError
from sedlm_keras.events import Span

FILE_OFFSET_KEY = "fileoffset"
_SCALED_UNITS = {
    key: unit for key, unit in (ONSET_KEYS | OFFSET_KEYS | DURATION_KEYS).items() if unit != TimeUnit.SECONDS
}


class TimeParser:
    """Parses the time columns of `table`. Times in samples are converted with the sample rate of the audio."""

    def __init__(self, table: Table, options: ReadOptions) -> None:
        self._table = table
        self._options = options
        self._decimal_marks: set[str] = set()
        self._sample_rates: dict[str, int] = {}
        self._names = table.get_column(FILENAME)
        self._onset_key = find_filled_key(table, ONSET_KEYS)
        self._offset_key = find_filled_key(table, OFFSET_KEYS)
        if self._onset_key is None:  # With only a duration, as in Kaleidoscope, "offset" is the start in the file.
            self._onset_key = self._offset_key
            self._offset_key = None
        self._end_key = self._offset_key or find_filled_key(table, DURATION_KEYS)
        self._columns = {key: table.get_column(key) for key in (self._onset_key, self._end_key, FILE_OFFSET_KEY)}

    def has_times(self, row_index: int) -> bool:
        return bool(self._columns[self._onset_key][row_index] or self._columns[self._end_key][row_index])

    def has_missing_times(self, row_index: int) -> bool:
        """Whether both times are placeholders such as NA."""
        cells = [self._columns[key][row_index] for key in (self._onset_key, self._end_key)]
        return all(cell and cell.casefold() in MISSING_VALUES for cell in cells)

    def parse_span(self, row_index: int) -> Span:
        """The row's onset and offset, from the start of its audio file."""
        onset = self._parse_seconds(row_index, self._onset_key, "onset")
        if self._offset_key:
            offset = self._parse_seconds(row_index, self._end_key, "offset")
        else:
            offset = onset + self._parse_seconds(row_index, self._end_key, "duration")
        if FILE_OFFSET_KEY not in self._table.columns:
            return onset, offset
        file_offset = self._parse_seconds(row_index, FILE_OFFSET_KEY, "file offset")
        return (onset, offset) if file_offset == onset else (file_offset, file_offset + (offset - onset))

    def _parse_seconds(self, row_index: int, key: str | None, description: str) -> float:
        cell = self._columns[key][row_index]
        if key is None or not is_time(cell):
            location = self._table.get_location(row_index)
            raise SedlmError(f"{location}: the {description} must be a number; received {cell!r}")
        if "." in cell or "," in cell:
            self._decimal_marks.add("." if "." in cell else ",")
        if len(self._decimal_marks) > 1:
            location = self._table.get_location(row_index)
            raise SedlmError(f"{location}: {cell!r} mixes decimal commas and decimal points in one table; use one")
        if key not in _SCALED_UNITS:
            return parse_time(cell)
        is_in_samples = _SCALED_UNITS[key] == TimeUnit.SAMPLES
        return parse_time(cell) / (self._get_sample_rate(row_index) if is_in_samples else 1000)

    def _get_sample_rate(self, row_index: int) -> int:
        name = self._names[row_index]
        if name not in self._sample_rates:
            audio_path = self._options.find_audio(name)
            if audio_path is None:
                raise SedlmError(
                    f"{self._table.get_location(row_index)}: the times are in samples, and the audio file that gives "
                    "their sample rate was not found"
                )
            self._sample_rates[name] = read_audio_info(audio_path).sample_rate
        return self._sample_rates[name]
