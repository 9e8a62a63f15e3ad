import jax.numpy as jnp


def laplacian(n):
    matrix = 2.0 * jnp.eye(n)
    for i in range(n - 1):
        matrix = matrix.at[i, i + 1].set(-1.0)
    return (matrix + matrix.T) / 2


heat = jnp.sin(jnp.linspace(0.0, jnp.pi, 6))
change = -0.1 * laplacian(6) @ heat
