import numpy as np


def im2col(x, kh, kw, stride=1, pad=0):
    N, C, H, W = x.shape
    out_h = (H + 2 * pad - kh) // stride + 1
    out_w = (W + 2 * pad - kw) // stride + 1
    img = np.pad(x, [(0, 0), (0, 0), (pad, pad), (pad, pad)], 'constant')
    col = np.zeros((N, C, kh, kw, out_h, out_w))
    for i in range(kh):
        for j in range(kw):
            col[:, :, i, j, :, :] = img[:, :, i:i + stride * out_h:stride, j:j + stride * out_w:stride]
    return col.transpose(0, 4, 5, 1, 2, 3).reshape(N * out_h * out_w, -1), out_h, out_w


class Convolution:
    def __init__(self, W, b, pad=0):
        self.W, self.b, self.pad = W, b, pad

    def __call__(self, x):
        FN, C, FH, FW = self.W.shape
        col, out_h, out_w = im2col(x, FH, FW, pad=self.pad)
        out = np.dot(col, self.W.reshape(FN, -1).T) + self.b
        return out.reshape(x.shape[0], out_h, out_w, -1).transpose(0, 3, 1, 2)


def max_pool(x, size=2):
    N, C, H, W = x.shape
    return x.reshape(N, C, H // size, size, W // size, size).max(axis=(3, 5))


photos = np.random.randint(0, 256, (5, 12, 16, 3), dtype=np.uint8)
gray = np.dot(photos[..., :3], [0.299, 0.587, 0.114])
x = (photos.astype(np.float32) / 255 - np.array([0.485, 0.456, 0.406])).transpose(0, 3, 1, 2)
x = np.concatenate([x, np.expand_dims(gray, axis=1) / 255], axis=1)

layers = [Convolution(np.random.randn(7, 4, 3, 3), np.zeros(7), pad=1), lambda a: np.maximum(a, 0), max_pool]
for layer in layers:
    x = layer(x)
    print(x.shape)
flat = x.reshape(len(x), -1)
logits = flat @ np.random.randn(336, 10)
probs = np.exp(logits - logits.max(axis=1, keepdims=True))
probs /= probs.sum(axis=1, keepdims=True)
