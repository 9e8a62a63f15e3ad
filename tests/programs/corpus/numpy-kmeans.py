import numpy as np

rng = np.random.default_rng(7)


class KMeans:
    def __init__(self, n_clusters=4, max_iter=20, tol=1e-4):
        self.n_clusters = n_clusters
        self.max_iter = max_iter
        self.tol = tol

    def _distances(self, X):
        return np.linalg.norm(X[:, np.newaxis, :] - self.centroids[np.newaxis, :, :], axis=2)

    def fit(self, X):
        self.centroids = X[rng.choice(X.shape[0], self.n_clusters, replace=False)]
        for _ in range(self.max_iter):
            labels = np.argmin(self._distances(X), axis=1)
            updated = np.zeros((self.n_clusters, X.shape[1]))
            for k in range(self.n_clusters):
                members = X[labels == k]
                updated[k] = members.mean(axis=0) if len(members) else self.centroids[k]
            if np.allclose(updated, self.centroids, atol=self.tol):
                break
            self.centroids = updated
        return self

    def predict(self, X):
        return self._distances(X).argmin(axis=1)


blobs = [rng.normal(loc=centre, scale=0.5, size=(25, 3)) for centre in (-4, 0, 4, 8)]
X = np.vstack(blobs)
X = (X - X.mean(axis=0, keepdims=True)) / X.std(axis=0, keepdims=True)

km = KMeans(n_clusters=4).fit(X)
labels = km.predict(X)
centroids = km.centroids
inertia = np.sum((X - centroids[labels]) ** 2)
new_points = rng.random((6, 3))
new_labels = km.predict(new_points)
table = np.hstack([X, labels.reshape(-1, 1)])
print(f"inertia {inertia:.2f}", np.bincount(labels))
