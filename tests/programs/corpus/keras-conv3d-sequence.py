import argparse
import math

import numpy as np
import tensorflow as tf

L = tf.keras.layers


class ClipSequence(tf.keras.utils.Sequence):
    def __init__(self, ids, dim, n_classes, batch_size=4, **kwargs):
        super().__init__(**kwargs)
        self.ids, self.dim = ids, dim
        self.n_classes, self.batch_size = n_classes, batch_size

    def __len__(self):
        return math.ceil(len(self.ids) / self.batch_size)

    def __getitem__(self, index):
        ids = self.ids[index * self.batch_size:(index + 1) * self.batch_size]
        X = np.empty((len(ids), *self.dim, 1))
        y = np.empty(len(ids), dtype=int)
        for i, clip_id in enumerate(ids):
            X[i,] = np.random.rand(*self.dim)[..., np.newaxis]
            y[i] = clip_id % self.n_classes
        return X, tf.keras.utils.to_categorical(y, num_classes=self.n_classes)


def get_model(depth, height, width, n_classes):
    return tf.keras.models.Sequential([
        L.Input((depth, height, width, 1)),
        L.Conv3D(4, kernel_size=(3, 3, 3), activation="relu"),
        L.MaxPooling3D(pool_size=(1, 2, 2)),
        L.Conv3D(6, (2, 3, 3), padding="same", activation="relu"),
        L.ConvLSTM2D(filters=2, kernel_size=(3, 3)),
        L.Flatten(),
        L.Dense(n_classes, activation="softmax"),
    ])


def main():
    parser = argparse.ArgumentParser(description="Action recognition on short clips")
    parser.add_argument("--depth", type=int, default=7)
    parser.add_argument("--size", type=int, nargs=2, default=[12, 18])
    parser.add_argument("--nclass", type=int, default=5)
    parser.add_argument("-e", "--epochs", type=int, default=1)
    args = parser.parse_args()

    clips = ClipSequence(list(range(10)), (args.depth, *args.size), args.nclass)
    model = get_model(args.depth, args.size[0], args.size[1], args.nclass)
    model.compile(loss=tf.keras.losses.categorical_crossentropy, optimizer="sgd", metrics=["acc"])
    model.fit(clips, epochs=args.epochs)
    for layer in model.layers:
        print(layer.name, layer.output.shape)


if __name__ == "__main__":
    main()
