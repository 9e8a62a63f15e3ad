"""A call is an error only where the real signature is known to refuse it, and no argument is dropped unread."""

import pytest

from tensorcli.binding import real
from tensorcli.binding.operation import routine
from tensorcli.binding.signature import bind_named
from tensorcli.dialects.torch.policy import POLICY
from tensorcli.values import Context, Failure, NotFollowed, Unknown
from tensorcli.values.arguments import harmless, require_read
from tensorcli.values.calls import recover
from tests.support import run


@pytest.fixture
def context():
    with (made := Context()).active():
        made.dialect = POLICY
        yield made


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("np.reshape(np.ones(4))", "np.reshape needs shape"),
        ("torch.sum(torch.ones(2), 0, dim=0)", "torch.sum got dim twice"),
        ("torch.cat([torch.ones(2)], dims=0)", "torch.cat has no keyword dims"),
        ("np.ones(4).reshape(shape=(2, 2))", "np.ndarray.reshape takes shape by position only"),
        ("nn.Linear(3)", "nn.Linear needs out_features"),
        ("F.linear(torch.ones(2))", "F.linear needs weight"),
        ("keras.layers.Dense()", "Dense needs units"),
        ("tf.transpose(tf.ones([2, 2]), axes=[1, 0])", "tf.transpose has no keyword axes"),
        ("reshape()", "reshape needs"),
        ("keras.ops.reshape()", "reshape needs"),
        ("keras.ops.reshape(tf.ones([4]))", "reshape needs"),
    ],
)
def test_a_call_that_no_real_signature_takes_is_an_error(text, message):
    (found,) = run(text)["diagnostics"]
    assert (found["severity"], found["code"]) == ("error", "arguments")
    assert message in found["message"]


@pytest.mark.parametrize(
    ("title", "args", "kwargs"),
    [
        ("nn.Linear", (3, 4), {}),  # the real one needs no third
        ("nn.Linear", (3, 4, True, None), {}),
        ("nn.Linear", (3, 4, True), {"dtype": None}),
        ("nn.Unrecorded", (3,), {}),
        ("nn.Unrecorded", (3, 4, 5, 6), {}),
        ("nn.Unrecorded", (3, 4, 5), {"a": 1}),
    ],
)
def test_a_call_that_only_our_signature_refuses_is_not_followed(context, title, args, kwargs):
    with pytest.raises(NotFollowed):
        bind_named(title, "a, b, c", POLICY, args, kwargs)


def test_named_arguments_have_defaults_and_lack_the_harmless(context):
    given = bind_named("nn.Linear", "a, b=2, c: _ = 0, **more", POLICY, (1,), {"c": 5, "d": 6})
    assert given == {"a": 1, "b": 2, "d": 6}
    with pytest.raises(Failure, match="does not take 6 arguments"):
        bind_named("nn.Linear", "a, b", POLICY, (1,) * 6, {})


def test_the_real_attributes_of_a_class_hold_those_of_its_bases_and_instances():
    assert {"in_features", "training", "parameters", "__getattr__"} <= real.attributes("torch", "nn.Linear")
    assert "kernel_size" not in real.attributes("torch", "nn.Linear")
    assert real.attributes("torch", "nn.Unrecorded") is None


@harmless("momentum * name")
def scaled(x, by=2):
    return x * by


@pytest.mark.parametrize("function", [scaled, routine(POLICY)(scaled)], ids=["plain", "op"])
def test_only_listed_arguments_are_dropped(context, function):
    assert [function(1, 3, 0.9), function(1, momentum=0.9, name="a"), function(1, by=4)] == [3, 2, 4]
    for args, kwargs in [((1, 3, 0.9, "a"), {}), ((1,), {"axis": 0})]:
        try:
            assert isinstance(function(*args, **kwargs), Unknown)
        except NotFollowed:
            assert function is scaled  # the interpreter's call is its boundary


def test_a_function_that_nothing_can_affect_takes_anything(context):
    assert harmless("...")(lambda x, y=0: x + y)(1, 2, 3, z=4) == 3


def test_options_that_are_left_over_are_not_followed(context):
    require_read("fit", {"verbose": 0}, "verbose")
    with pytest.raises(NotFollowed, match="the keyword steps of fit"):
        require_read("fit", {"verbose": 0, "steps": 1}, "verbose")


def recovered_from(model, *args):
    try:
        model(*args)
    except Exception as error:
        return recover(error, "model", (args, {}))


@pytest.mark.parametrize(
    "model",
    [lambda x: x + 1, lambda x: len(x), lambda x: [*x], lambda x: x.rank, lambda x: {}[x], lambda x: x.shape[0]],
)
def test_using_an_unknown_is_not_our_fault(context, model):
    unknown = Unknown("it was not read")
    assert recovered_from(model, unknown).gap is unknown.gap
    assert [found.code for found in context.events] == ["unknown-value"]


@pytest.mark.parametrize(
    ("model", "fault"),
    [
        (lambda x: misspelt, NameError),  # noqa: F821
        (lambda x: "a" + 1, TypeError),
        (lambda x: [].rank, AttributeError),
        (lambda x: {}["a"], KeyError),
        (lambda x: (lambda: 0)(axis=1), TypeError),
    ],
)
def test_our_fault_shows_beside_an_unknown_argument(context, monkeypatch, model, fault):
    with pytest.raises(fault):
        recovered_from(model, Unknown("it was not read"))
    monkeypatch.delenv("TENSORCLI_DEBUG")
    recovered_from(model, Unknown("it was not read"))
    assert [found.code for found in context.events] == ["internal"]


def test_a_cell_that_has_no_step_is_not_followed():
    (found,) = run("tf.compat.v1.nn.rnn_cell.RNNCell()(tf.zeros([2, 3]), tf.zeros([2, 3]))")["diagnostics"]
    assert found["severity"] == "unsupported" and "no call method" in found["message"]


@pytest.mark.parametrize("bounds", ["0, 4, N", "0, N, 2", "0, N, 0.5", "N, 9, 2"])
def test_a_closed_range_of_open_sizes_has_an_open_length(bounds):
    report = run(f"x = torch.range({bounds})")
    assert report["status"] == "ok"
    assert report["variables"]["x"]["shape"] == [None]
