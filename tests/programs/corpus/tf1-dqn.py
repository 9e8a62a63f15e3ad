import random
from collections import deque, namedtuple

import numpy as np
import tensorflow as tf

tf.compat.v1.disable_eager_execution()

Transition = namedtuple("Transition", ["state", "action", "reward", "next_state", "done"])
STATE_SIZE, N_ACTIONS, BATCH, GAMMA = 6, 3, 10, 0.99


class QNetwork:
    def __init__(self, name, hidden=20):
        with tf.compat.v1.variable_scope(name):
            self.states = tf.compat.v1.placeholder(tf.float32, [None, STATE_SIZE], name="states")
            self.actions = tf.compat.v1.placeholder(tf.int32, [None], name="actions")
            self.targets = tf.compat.v1.placeholder(tf.float32, [None], name="targets")
            w1 = tf.compat.v1.get_variable("w1", [STATE_SIZE, hidden])
            stream_a, stream_v = tf.split(tf.nn.relu(self.states @ w1), 2, 1)
            advantage = tf.matmul(stream_a, tf.compat.v1.get_variable("wa", [hidden // 2, N_ACTIONS]))
            value = tf.matmul(stream_v, tf.compat.v1.get_variable("wv", [hidden // 2, 1]))
            self.q = value + tf.subtract(advantage, tf.reduce_mean(advantage, axis=1, keepdims=True))
            chosen = tf.reduce_sum(tf.multiply(self.q, tf.one_hot(self.actions, N_ACTIONS)), axis=1)
            self.loss = tf.compat.v1.losses.huber_loss(self.targets, chosen)
            self.params = tf.compat.v1.trainable_variables(name)
            self.update = tf.compat.v1.train.AdamOptimizer(1e-3).minimize(self.loss, var_list=self.params)


online, target = QNetwork("online"), QNetwork("target")
sync = [t.assign(o) for t, o in zip(target.params, online.params)]
memory = deque(maxlen=100)

with tf.compat.v1.Session() as sess:
    sess.run(tf.compat.v1.global_variables_initializer())
    state = np.random.randn(STATE_SIZE)
    for t in range(14):
        if np.random.rand() < 0.1:
            action = random.randrange(N_ACTIONS)
        else:
            action = np.argmax(sess.run(online.q, {online.states: state[np.newaxis, :]}))
        next_state = state + 0.1 * np.random.randn(STATE_SIZE)
        memory.append(Transition(state, action, 1.0, next_state, t == 13))
        state = next_state
        if len(memory) < BATCH:
            continue
        states, actions, rewards, next_states, dones = map(np.array, zip(*random.sample(memory, BATCH)))
        q_next = sess.run(target.q, {target.states: next_states})
        td_target = rewards + GAMMA * np.max(q_next, axis=1) * (1 - dones)
        loss, _ = sess.run([online.loss, online.update],
                           {online.states: states, online.actions: actions, online.targets: td_target})
    sess.run(sync)
