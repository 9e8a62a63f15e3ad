"""Track a point with a Kalman filter, then look at the track's principal components."""
import numpy as np
from numpy.linalg import eigh, inv

dt = 0.1
n_steps = 30
A = np.array([[1, 0, dt, 0],
              [0, 1, 0, dt],
              [0, 0, 1, 0],
              [0, 0, 0, 1]])
H = np.eye(2, 4)
Q = 0.01 * np.eye(4)
R = np.diag([0.5, 0.5])


def kalman(measurements):
    x = np.zeros((4, 1))
    P = np.eye(4) * 100
    for z in measurements:
        x = A @ x
        P = A @ P @ A.T + Q
        S = H @ P @ H.T + R
        K = P @ H.T @ inv(S)
        x = x + K @ (z.reshape(2, 1) - H @ x)
        P = (np.eye(4) - K @ H) @ P
        yield x.ravel()


def pca(data, n_components):
    centred = data - np.mean(data, axis=0)
    values, vectors = eigh(np.cov(centred.T))
    order = np.argsort(values)[::-1][:n_components]
    return centred.dot(vectors[:, order]), vectors[:, order], values[order] / values.sum()


t = np.arange(n_steps) * dt
truth = np.column_stack((3 * t, 2 * t + 1))
measurements = truth + np.random.normal(0, 0.7, (n_steps, 2))
track = np.array(list(kalman(measurements)))
rmse = np.sqrt(((track[:, :2] - truth) ** 2).mean(axis=0))
scores, components, explained = pca(track, 3)
restored = scores @ components.T + track.mean(axis=0)
design = np.c_[np.ones(n_steps), t]
coef, *_ = np.linalg.lstsq(design, measurements, rcond=None)
print(rmse, explained.round(3), coef)
