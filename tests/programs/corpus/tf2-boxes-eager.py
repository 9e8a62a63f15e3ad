"""Decode a detection head and match its boxes with the ground truth."""
import tensorflow as tf

NUM_ANCHORS, NUM_CLASSES = 3, 6
anchors = tf.constant([[0.1, 0.2], [0.3, 0.3], [0.6, 0.4]])


def decode(head):
    n, rows, cols, _ = head.shape
    head = tf.reshape(head, (n, rows, cols, NUM_ANCHORS, 5 + NUM_CLASSES))
    xy, wh, objectness, classes = tf.split(head, (2, 2, 1, NUM_CLASSES), axis=-1)
    grid = tf.expand_dims(tf.stack(tf.meshgrid(tf.range(cols), tf.range(rows)), axis=-1), axis=2)
    xy = (tf.sigmoid(xy) + tf.cast(grid, tf.float32)) / [cols, rows]
    wh = tf.exp(wh) * anchors
    boxes = tf.concat([xy - wh / 2, xy + wh / 2], axis=-1)
    scores = tf.sigmoid(objectness) * tf.nn.softmax(classes)
    return tf.reshape(boxes, (n, -1, 4)), tf.reshape(scores, (n, -1, NUM_CLASSES))


@tf.function
def pairwise_iou(a, b):
    low = tf.maximum(a[:, None, :2], b[:, :2])
    high = tf.minimum(a[:, None, 2:], b[:, 2:])
    overlap = tf.reduce_prod(tf.maximum(high - low, 0.0), axis=-1)
    area_a = (a[..., 2] - a[..., 0]) * (a[..., 3] - a[..., 1])
    area_b = (b[..., 2] - b[..., 0]) * (b[..., 3] - b[..., 1])
    return tf.math.divide_no_nan(overlap, area_a[:, tf.newaxis] + area_b - overlap)


images = tf.random.uniform((2, 40, 56, 3))
features = tf.nn.conv2d(images, tf.random.normal((3, 3, 3, 8), stddev=0.1), strides=2, padding="SAME")
features = tf.nn.space_to_depth(tf.nn.max_pool2d(features, ksize=2, strides=2, padding="VALID"), 2)
head = tf.nn.conv2d(features, tf.random.normal((1, 1, 32, 33), stddev=0.1), strides=1, padding="VALID")
boxes, scores = decode(head)

truth = tf.constant([[0.1, 0.1, 0.4, 0.5], [0.5, 0.2, 0.9, 0.8]])
iou = pairwise_iou(boxes[0], truth)
matched = tf.gather(truth, tf.argmax(iou, axis=1))
offsets = tf.where(tf.reduce_max(iou, axis=1, keepdims=True) > 0.3, matched - boxes[0], 0.0)
best = tf.math.top_k(tf.reduce_max(scores, axis=-1), k=9)
top_boxes = tf.gather(boxes, best.indices, batch_dims=1)
crops = tf.image.crop_and_resize(images, top_boxes[0], tf.zeros(9, tf.int32), crop_size=(6, 10))
print("kept", len(tf.image.non_max_suppression(boxes[0], scores[0, :, 0], max_output_size=5)), "boxes")
