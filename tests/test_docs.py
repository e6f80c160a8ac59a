"""The manual's examples run, its links resolve, and its reference pages agree with the code."""

import inspect
import re
import shlex
import shutil

import pytest

import sedlm_keras
from sedlm_keras.report.glossary import GLOSSARY
from tests.support import MINIMAL_SETTINGS, ROOT, format_set_flags

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(DOCS.glob("*.md"))]
# Users do not call these constructors.
NAMES_WITHOUT_SIGNATURE = {"Detector", "SedlmError", "Settings"}


def read_page(path):
    return path.read_text(encoding="utf-8")


def read_prose(path):
    return re.sub(r"```.*?```", "", read_page(path), flags=re.DOTALL)


def read_sections(path):
    """Maps each heading to the text before the next one."""
    parts = re.split(r"^#+ (.+)$", read_prose(path), flags=re.MULTILINE)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def list_anchors(path):
    """Follows GitHub's rule."""
    return [re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in read_sections(path)]


def list_relative_links(path):
    return [link for link in re.findall(r"\]\(([^)]+)\)", read_prose(path)) if "://" not in link]


def list_commands(path):
    return [shlex.split(line, comments=True)[1:] for line in read_page(path).splitlines() if line.startswith("sedlm ")]


def run_commands(sedlm, commands):
    for arguments in commands:
        flags = format_set_flags(MINIMAL_SETTINGS) if arguments[0] == "train" else []
        status, _, errors = sedlm(*arguments, *flags)
        assert status == 0, (arguments, errors)


def describe_parameters(function):
    return [(item.name, item.kind, item.default) for item in inspect.signature(function).parameters.values()]


@pytest.fixture
def user_data(scenes, tmp_path, monkeypatch):
    """Changes to a directory with the files that the examples name."""
    monkeypatch.chdir(shutil.copytree(scenes, tmp_path / "data"))
    shutil.copytree("test", "archive/pond")
    shutil.copy("test/scene_00.wav", "archive/pond/20240531_053000.wav")
    shutil.copy("test/scene_00.wav", "recording.wav")


def test_demo_and_readme_commands_succeed(sedlm, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sedlm_keras.demo.TRAINING_OVERRIDES", MINIMAL_SETTINGS)
    status, output, _ = sedlm("demo")
    assert status == 0
    assert "report.html" in output
    assert "tensorboard --logdir" in output
    # The demo's scenes stand in for the reader's recordings.
    shutil.copytree("runs/demo/scenes", ".", dirs_exist_ok=True)
    shutil.copytree("test", "archive")
    shutil.copy("test.tsv", "train.tsv")
    commands = list_commands(ROOT / "README.md")
    assert len(commands) >= 5
    run_commands(sedlm, commands)


@pytest.mark.any_backend
@pytest.mark.usefixtures("user_data", "no_report")
def test_tutorial_commands_produce_a_summary(sedlm, tmp_path):
    run_commands(sedlm, list_commands(DOCS / "tutorial.md"))
    assert "pond,2024-05-31,5," in read_page(tmp_path / "data/summary/counts.csv")


@pytest.mark.any_backend
@pytest.mark.usefixtures("user_data", "no_report")
def test_python_page_examples_run(monkeypatch):
    train = sedlm_keras.train
    monkeypatch.setattr(
        sedlm_keras, "train", lambda *data, **options: train(*data, **options, overrides=MINIMAL_SETTINGS)
    )
    variables = {}
    for block in read_page(DOCS / "python.md").split("```python\n")[1:]:
        exec(block.split("```")[0], variables)
    assert variables["probabilities"].shape[1] == 5
    assert variables["totals"]["recording_count"] == 3
    assert variables["history"].history["teacher_ratio"][-1] < 0.9


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_and_anchors_resolve(page):
    broken_links = []
    for link in list_relative_links(page):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.is_file() or (anchor and anchor not in list_anchors(target)):
            broken_links.append(link)
    assert broken_links == []


def test_readme_links_to_every_page():
    assert {f"docs/{page.name}" for page in DOCS.glob("*.md")} <= set(list_relative_links(ROOT / "README.md"))


def test_glossary_equals_the_glossary_of_the_report():
    rows_by_title = {
        title: re.findall(r"^\| (.+?) \| (.+) \|$", text, re.MULTILINE)[2:]
        for title, text in read_sections(DOCS / "glossary.md").items()
    }
    assert {title: dict(rows) for title, rows in rows_by_title.items() if rows} == GLOSSARY


def test_api_reference_has_a_section_for_every_public_name():
    assert sorted(re.findall(r"^### (.+)$", read_page(DOCS / "api.md"), re.MULTILINE)) == sorted(sedlm_keras.__all__)


@pytest.mark.any_backend
@pytest.mark.parametrize("name", sorted(set(sedlm_keras.__all__) - NAMES_WITHOUT_SIGNATURE))
def test_api_reference_has_the_parameters_and_defaults_of_the_code(name):
    parameters = re.search(rf"^`{name}\((.*)\)`$", read_sections(DOCS / "api.md")[name], re.MULTILINE)[1]
    documented_function = eval(f"lambda {parameters}: None", {"inf": float("inf")})
    assert describe_parameters(documented_function) == describe_parameters(getattr(sedlm_keras, name))
