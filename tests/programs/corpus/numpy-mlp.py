# Two-layer network from scratch; examples are columns.
import numpy as np

np.random.seed(3)


def init_params(n_x, n_h, n_y):
    return {
        "W1": np.random.randn(n_h, n_x) * 0.1,
        "b1": np.zeros((n_h, 1)),
        "W2": np.random.randn(n_y, n_h) * 0.1,
        "b2": np.zeros((n_y, 1)),
    }


def softmax(Z):
    E = np.exp(Z - np.max(Z, axis=0, keepdims=True))
    return E / np.sum(E, axis=0, keepdims=True)


def one_hot(y, num_classes):
    Y = np.zeros((y.size, num_classes))
    Y[np.arange(y.size), y] = 1
    return Y.T


def forward(X, p):
    A1 = np.tanh(np.dot(p["W1"], X) + p["b1"])
    A2 = softmax(np.dot(p["W2"], A1) + p["b2"])
    return A1, A2


def backward(X, Y, A1, A2, p):
    m = X.shape[1]
    dZ2 = A2 - Y
    dZ1 = p["W2"].T.dot(dZ2) * (1 - np.power(A1, 2))
    return {
        "W2": dZ2.dot(A1.T) / m,
        "b2": np.sum(dZ2, axis=1, keepdims=True) / m,
        "W1": dZ1.dot(X.T) / m,
        "b1": np.sum(dZ1, axis=1, keepdims=True) / m,
    }


images = np.random.rand(75, 6, 8)
y = np.random.randint(0, 5, size=75)
X = images.reshape(images.shape[0], -1).T
Y = one_hot(y, 5)
params = init_params(48, 20, 5)

for epoch in range(100):
    for start in range(0, X.shape[1], 32):
        Xb, Yb = X[:, start:start + 32], Y[:, start:start + 32]
        A1, A2 = forward(Xb, params)
        for name, grad in backward(Xb, Yb, A1, A2, params).items():
            params[name] -= 0.5 * grad
    if epoch % 25 == 0:
        print("Cost after epoch %i: %f" % (epoch, -np.mean(Yb * np.log(A2))))

predictions = np.argmax(forward(X, params)[1], 0)
print("Accuracy:", np.mean(predictions == y))
