import numpy as np
from tensorflow.compat import v1 as tf

tf.disable_v2_behavior()
tf.set_random_seed(0)

k, n_points, n_dims = 4, 50, 3
values = np.vstack([np.random.normal(0, 1, (30, n_dims)), np.random.normal(5, 1, (20, n_dims))])

points = tf.constant(values, dtype=tf.float32)
centroids = tf.Variable(tf.slice(tf.random_shuffle(points), [0, 0], [k, -1]))

distances = tf.reduce_sum(tf.squared_difference(tf.expand_dims(points, 0), tf.expand_dims(centroids, 1)), 2)
assignments = tf.argmin(distances, 0)
totals = tf.unsorted_segment_sum(points, assignments, k)
counts = tf.unsorted_segment_sum(tf.ones_like(points), assignments, k)
update = tf.assign(centroids, tf.div(totals, tf.maximum(counts, 1.)))

# label new points by a vote of their five nearest neighbours
query = tf.placeholder(shape=[None, n_dims], dtype=tf.float32)
l1 = tf.reduce_sum(tf.abs(tf.subtract(points, tf.expand_dims(query, 1))), axis=2)
top_values, top_indices = tf.nn.top_k(tf.negative(l1), k=5)
votes = tf.reduce_sum(tf.gather(tf.one_hot(assignments, k), top_indices), axis=1)
prediction = tf.argmax(votes, axis=1)

# and fit a plane through them with the normal equations
A = tf.concat([points[:, :2], tf.ones([n_points, 1])], 1)
target = tf.reshape(points[:, 2], [n_points, 1])
theta = tf.matmul(tf.matmul(tf.matrix_inverse(tf.matmul(tf.transpose(A), A)), tf.transpose(A)), target)

with tf.Session() as sess:
    sess.run(centroids.initializer)
    for step in range(10):
        [centroid_values, assignment_values] = sess.run([update, assignments])
    results = sess.run({'label': prediction, 'votes': votes}, feed_dict={query: np.random.randn(7, n_dims)})
    theta_value = theta.eval()

labels = results['label']
print("centroids", centroid_values, labels, sep="\n")
