"""The rarer distributions; `creation` has the everyday ones."""

from tests.differential.kit import Family

case = Family()


def seeded(g, *parameters):
    return f"np.random.seed(1); {g.call(*parameters, size=g.shape((0, 2)))}"


case("np.random.{power,standard_gamma,zipf}", lambda g: seeded(g, g.pick(2.5, [2, 3])))
case("np.random.{vonmises,wald,f,negative_binomial}", lambda g: seeded(g, 3, 0.5))
case("np.random.standard_{cauchy,exponential}", seeded)
case("tf.random.stateless_truncated_normal", lambda g: g.call(list(g.shape()), [1, 2]), values=False)
case(
    "tf.random.stateless_categorical",
    lambda g: g.call(g.tensor(g.near((2, 3)), "float32"), g.size(), [1, 2]),
    values=False,
)
case("tf.random.gamma", lambda g: g.call([g.size()], [[1.0], [2.0]], g.pick(2.0, [1.0, 2.0, 3.0])), values=False)
