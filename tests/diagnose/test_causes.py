"""What is said about the lines to blame."""

from tests.diagnose.casebook import findings_of, with_imports


def causes(text):
    """(line, message) of each, where the program's first line is 1."""
    return [(cause.span.line - 1, cause.message) for cause in findings_of(with_imports(text))[0].causes]


def test_a_flattened_size_is_given_as_a_product():
    (line, message), *_ = causes("""
        fc = nn.Linear(24 * 8 * 8, 10)
        x = nn.Conv2d(3, 24, 3)(torch.randn(5, 3, 12, 12))
        fc(x.flatten(1))
    """)
    assert line == 1
    assert "2400 = 24 × 10 × 10" in message


def test_an_odd_size_is_followed_down_and_up():
    found = causes("""
        x = torch.randn(1, 3, 105, 64)
        down = F.max_pool2d(x, 2)
        up = F.interpolate(down, scale_factor=2)
        torch.cat([x, up], 1)
    """)
    assert any("105 → 52 → 104" in message for _, message in found)


def test_a_short_batch_is_counted_out():
    found = causes("""
        loader = torch.utils.data.DataLoader(torch.randn(1201, 15), batch_size=4)
        for x in loader:
            x.view(4, 15)
    """)
    assert any("1201 samples in batches of 4 leave 1" in message for _, message in found)


def test_a_warning_on_the_way_becomes_the_first_cause_with_its_chain_of_shapes():
    (error,) = findings_of(
        with_imports("""
        x = nn.Conv2d(3, 16, 5)(torch.randn(4, 3, 14, 14))
        x = x.view(-1, 400)
        F.cross_entropy(nn.Linear(400, 10)(x), torch.tensor([3, 1, 4, 1]))
    """)
    )
    cause = error.causes[0]
    assert cause.message == "-1 multiplied the batch by 4, because each sample has 1600 elements, not 400"
    assert [step.shape for step in cause.chain] == [(4, 3, 14, 14), (4, 16, 10, 10), (16, 400), (16, 10)]


def test_the_line_that_empties_a_tensor_is_named():
    found = causes("""
        x = nn.Conv1d(3, 8, 1)(torch.randn(2, 3, 20))
        x = nn.AdaptiveAvgPool1d(0)(x)
        nn.Conv1d(8, 8, 1)(x.relu())
    """)
    assert found[0] == (2, "AdaptiveAvgPool1d turns [2, 8, 20] into [2, 8, 0]")


def test_a_growing_carry_is_blamed_on_the_join():
    found = causes("""
        def step(history, x):
            new = history[-1] + x
            return jnp.concatenate([history, new[None]]), new
        jax.lax.scan(step, jnp.zeros((1, 6)), jnp.ones((7, 6)))
    """)
    assert found[0] == (3, "concatenate turns [1, 6] into [2, 6]")
