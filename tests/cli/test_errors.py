def test_bad_input_exits_with_status_2_and_one_message(sedlm, tmp_path):
    table = tmp_path / "train.tsv"
    table.write_text("filename\tonset\toffset\tevent_label\na.wav\t2\t1\tdog\n")
    expected = f"error: {table}, line 2: the offset 1 is before the onset 2\n"
    assert sedlm("train", table, "--out", tmp_path / "run") == (2, "", expected)
    assert not (tmp_path / "run").exists()


def test_label_is_not_read_as_console_markup(sedlm, tmp_path):
    (tmp_path / "a.tsv").write_text("1\t2\t[bold]dog[/x]\n")
    assert "[bold]dog[/x]" in sedlm("inspect", tmp_path / "a.tsv")[1]
