import jax
import jax.numpy as jnp


def rosenbrock(p):
    return jnp.sum(100 * (p[1:] - p[:-1] ** 2) ** 2 + (1 - p[:-1]) ** 2)


point = jnp.array([2.0, 0.0, 1.0])
for _ in range(3):
    slope = jax.grad(rosenbrock)(point)
    curvature = jax.hessian(rosenbrock)(point)
    point = point - jnp.linalg.solve(curvature, slope)
