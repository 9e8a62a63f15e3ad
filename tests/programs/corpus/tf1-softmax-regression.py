import numpy as np
import tensorflow.compat.v1 as tf
from sklearn.model_selection import train_test_split

tf.disable_v2_behavior()

features = np.random.rand(90, 13).astype(np.float32)
classes = np.random.randint(0, 4, 90)
onehot = np.zeros((classes.size, 4))
onehot[np.arange(classes.size), classes] = 1
trX, teX, trY, teY = train_test_split(features, onehot, test_size=0.2, random_state=42)

x = tf.placeholder(tf.float32, [None, 13])
W = tf.Variable(tf.zeros([13, 4]))
b = tf.Variable(tf.zeros([4]))
y = tf.nn.softmax(tf.matmul(x, W) + b)
y_ = tf.placeholder(tf.float32, [None, 4])

cross_entropy = tf.reduce_mean(-tf.reduce_sum(y_ * tf.log(y), reduction_indices=[1]))
train_step = tf.train.GradientDescentOptimizer(0.5).minimize(cross_entropy)

sess = tf.InteractiveSession()
tf.global_variables_initializer().run()

cost_history = np.empty(shape=[1], dtype=float)
for i in range(2):
    for start, end in zip(range(0, len(trX), 16), range(16, len(trX) + 1, 16)):
        train_step.run({x: trX[start:end], y_: trY[start:end]})
    cost_history = np.append(cost_history, cross_entropy.eval({x: trX, y_: trY}))

correct_prediction = tf.equal(tf.argmax(y, 1), tf.argmax(y_, 1))
accuracy = tf.reduce_mean(tf.cast(correct_prediction, "float"))
print(accuracy.eval(feed_dict={x: teX, y_: teY}))

confusion = tf.confusion_matrix(tf.argmax(y_, 1), tf.argmax(y, 1), num_classes=4).eval({x: teX, y_: teY})
one = sess.run(y, feed_dict={x: [teX[0]]})
learned = W.eval()
sess.close()
