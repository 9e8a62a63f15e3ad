from pathlib import Path

import pytest

from tensorcli.render.catalog import every_spelling, look_up
from tensorcli.render.help import draw_help, reference_page
from tensorcli.session import Session
from tensorcli.source import Source


def test_help_shows_signature_rule_spellings_and_a_drawn_example():
    picture = draw_help("split", 60)
    text = "\n".join(map(str, picture))
    assert text.startswith("split(") and all(name in text for name in ("np.split(", "torch.split(", "tf.split(", "■"))
    assert max(row.width for row in picture) <= 60


@pytest.mark.parametrize(
    ("asked", "title"),
    [
        ("numpy.reshape", "np.reshape"),
        ("torch.nn.functional.conv2d", "F.conv2d"),
        ("Linear", "nn.Linear"),
        ("Dense", "keras.layers.Dense"),
        ("tf.placeholder", "tf.compat.v1.placeholder"),
        ("tf.keras.layers.Dense", "keras.layers.Dense"),
    ],
)
def test_an_op_is_found_by_any_spelling(asked, title):
    assert look_up(asked)[0].title == title


@pytest.mark.parametrize(
    ("name", "example", "result"),
    [
        ("np.ceil", "np.ceil(np.array(", "float64[2, 2]"),
        ("nn.Conv2d", "nn.Conv2d(4, 2, 2)(torch.ones(", "[2, 2, 3, 3]"),
    ],
)
def test_an_op_without_a_written_example_gets_one(name, example, result):
    text = "\n".join(map(str, draw_help(name, 100)))
    assert f"› {example}" in text and result in text


def test_a_layer_shows_its_own_parameters():
    assert look_up("nn.Linear")[0].signature.startswith("(in_features, out_features")
    assert look_up("keras.layers.Dense")[0].signature.startswith("(units, activation=None")


def test_every_name_has_a_signature_and_every_example_works():
    everything = every_spelling()
    assert all(each.signature[:1] in ("(", "") for each in everything)
    examples = {each.example for each in everything} - {""}
    assert len(examples) > 30
    assert [text for text in examples if Session().run(Source(text)).status != "ok"] == []


def test_the_reference_page_is_current():
    page = Path(__file__).parents[2] / "docs" / "ops.md"
    current = page.read_text(encoding="utf-8") == reference_page()
    assert current, "run: tensorcli ops --markdown > docs/ops.md"
