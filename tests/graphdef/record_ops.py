"""Builds one graph of many ops in TensorFlow 1.15, and saves it with the shapes that TensorFlow infers.

Run it as `PYTHON tests/graphdef/record_ops.py`.
"""

import gzip
import json
from pathlib import Path

import tensorflow as tf

CALLS = """
tf.cast(m, tf.int32); tf.bitcast(m, tf.uint8); tf.equal(m, 1.0); tf.where(m > 0, m, m); tf.where_v2(v > 0, m, m)
tf.reduce_sum(x, [1, 2], True); tf.reduce_max(x, n); tf.reduce_max(x, n, True); tf.argmax(x, 3); tf.nn.l2_loss(m)
tf.matmul(x, x, transpose_b=True); tf.linalg.det(s); tf.linalg.slogdet(s); tf.linalg.solve(s, s); tf.linalg.inv(s)
tf.linalg.qr(tf.ones([5, 3])); tf.linalg.qr(tf.ones([5, 3]), True); tf.linalg.svd(tf.ones([5, 3])); tf.linalg.eigh(s)
tf.linalg.svd(tf.ones([5, 3]), True); tf.linalg.svd(s, compute_uv=False); tf.linalg.eigvalsh(s); tf.diag(v)
tf.diag_part(s); tf.matrix_diag(m); tf.matrix_diag_part(s); tf.signal.rfft(m); tf.signal.irfft(tf.signal.rfft2d(s))
tf.nn.top_k(m, 2); tf.nn.top_k(m, n); tf.nn.in_top_k(m, ids, 1); tf.unique(ids); tf.unique_with_counts(ids)
tf.setdiff1d(ids, ids); tf.searchsorted(m, m); tf.bincount(ids); tf.histogram_fixed_width(m, [0.0, 1.0], 5)
tf.segment_sum(m, ids); tf.unsorted_segment_sum(m, ids, 3); tf.sparse_segment_sum(m, ids, ids, num_segments=3)
tf.identity_n([m, v]); tf.zeros_like(m); tf.ensure_shape(m, [2, None]); tf.shape_n([m, x]); tf.size(m); tf.rank(m)
tf.reshape(x, [-1, 12]); tf.reshape(x, tf.shape(x)); tf.squeeze(m[:, None], [1]); tf.expand_dims(m, -1)
tf.transpose(x, [0, 3, 1, 2]); tf.concat([m, m], 1); tf.stack([m, m], 2); tf.unstack(m, axis=1); tf.split(x, 2, 1)
tf.split(m, [1, 3], 1); tf.slice(x, [0, 1, 1, 0], [-1, 2, 2, 1]); x[:, 1:, ::2, 0]; x[:n]; tf.pad(m, [[0, 0], [1, 2]])
tf.tile(m, [1, 2]); tf.reverse(m, [0]); tf.broadcast_to(v, [3, 4]); tf.broadcast_dynamic_shape(tf.shape(x), [1])
tf.fill([n, 2], 1); tf.range(n); tf.linspace(0.0, 1.0, 5); tf.random_gamma([2], v); tf.multinomial(m, 3)
tf.random_normal([n, 3]); tf.gather(x, ids, axis=1); tf.gather_nd(x, [[0, 1]]); tf.scatter_nd([[0]], [1.0], [4])
tf.one_hot(ids, 5, axis=0); tf.where(m > 0); tf.dynamic_stitch([ids], [m]); tf.dynamic_partition(m, ids, 2)
tf.invert_permutation(ids); tf.image.resize_bilinear(x, [3, 5]); tf.image.crop_and_resize(x, m, ids, [2, 3])
tf.image.decode_jpeg(text, 3); tf.image.decode_png(text); tf.image.decode_gif(text); tf.image.extract_jpeg_shape(text)
tf.image.non_max_suppression(m, m[:, 0], 3); tf.image.sample_distorted_bounding_box([8, 8, 3], m[None])
tf.audio.decode_wav(text, 1, 100); tf.raw_ops.AudioSpectrogram(input=tf.ones([99, 1]), window_size=16, stride=8)
tf.raw_ops.Mfcc(spectrogram=x[0], sample_rate=8000); tf.image.encode_png(tf.cast(x[0], tf.uint8)); tf.as_string(m)
tf.string_join([text, text]); tf.string_split([text]); tf.decode_raw(text, tf.uint8); tf.decode_csv([text], [[0], [0]])
tf.parse_example([text], features); tf.parse_single_example(text, features); tf.matching_files(text); tf.nn.softmax(m)
tf.nn.bias_add(m, v); tf.nn.conv3d(x[..., None], tf.ones([2, 2, 2, 1, 3]), [1] * 5, "VALID")
tf.nn.conv2d_transpose(x, tf.ones([3, 3, 2, 4]), [n, 12, 12, 2], two); tf.nn.max_pool_with_argmax(x, two, two, "SAME")
tf.gradients(tf.nn.relu(tf.nn.bias_add(tf.nn.conv2d(x, kernel, two, "SAME"), v)), [x, kernel, v])
tf.gradients(tf.nn.avg_pool(tf.nn.max_pool(x, two, two, "SAME"), two, two, "SAME"), x); tf.gradients(m * v, v)
tf.gradients(tf.nn.fused_batch_norm(x, v, v)[0], x); tf.gradients(tf.concat([m, m], 0), m)
tf.nn.dilation2d(x, kernel[0], two, [1] * 4, "VALID"); tf.extract_image_patches(x, two, two, [1] * 4, "VALID")
tf.nn.softmax_cross_entropy_with_logits_v2(m, m); tf.nn.sparse_softmax_cross_entropy_with_logits(labels=ids, logits=m)
tf.space_to_batch_nd(x, [2, 2], [[0, 0], [0, 0]]); tf.batch_to_space_nd(x, [2, 2], [[0, 0], [0, 1]])
tf.space_to_depth(x, 2); tf.depth_to_space(x, 2); tf.nn.ctc_greedy_decoder(x[0], [6] * 6)
tf.nn.log_uniform_candidate_sampler(tf.ones([2, 1], tf.int64), 1, 3, True, 9); tf.quantize(m, 0.0, 1.0, tf.quint8)
tf.sparse.to_dense(sparse); tf.sparse.reorder(sparse); tf.sparse.reshape(sparse, [-1])
tf.sparse.concat(0, [sparse] * 2); tf.argmax(x, n); tf.expand_dims(m, n); tf.concat([m, m], n); tf.split(m, 2, n)
tf.gather(x, ids, axis=n); tf.transpose(m, ids); tf.pad(m, [[0, n], [0, 0]]); tf.tile(m, [n, 1]); tf.range(5)
tf.sparse.split(sp_input=sparse, num_split=2, axis=0); tf.sparse.slice(sparse, [0, 0], [1, 2]); tf.sparse.add(sparse, s)
tf.sparse.fill_empty_rows(sparse, 0.0); tf.sparse.reduce_sum(sparse, 0); tf.sparse.sparse_dense_matmul(sparse, s)
tf.Variable(s).assign_add(s); tf.gather(resource, ids); tf.shape(resource); tf.gather_nd(resource, [[0]])
tf.data.make_one_shot_iterator(tf.data.Dataset.range(4).batch(2)).get_next(); queue.dequeue(); queue.dequeue_many(3)
rows.read(0); rows.stack(); rows.size(); rows.concat(); tf.train.Saver()
"""


def main():
    names = {
        "tf": tf,
        "x": tf.placeholder(tf.float32, [None, 6, 6, 4]),
        "m": tf.placeholder(tf.float32, [None, 4]),
        "s": tf.placeholder(tf.float32, [4, 4]),
        "v": tf.placeholder(tf.float32, [4]),
        "kernel": tf.placeholder(tf.float32, [3, 3, 4, 4]),
        "ids": tf.placeholder(tf.int32, [None]),
        "n": tf.placeholder(tf.int32, []),
        "text": tf.placeholder(tf.string, []),
        "two": [1, 2, 2, 1],
        "features": {"a": tf.FixedLenFeature([2], tf.int64), "b": tf.VarLenFeature(tf.float32)},
        "sparse": tf.SparseTensor([[0, 0], [1, 2]], [1.0, 2.0], [4, 4]),
        "resource": tf.Variable(tf.ones([3, 2]), use_resource=True),
        "queue": tf.FIFOQueue(3, tf.float32, [[2]]),
        "rows": tf.TensorArray(tf.float32, 2).write(0, tf.ones(3)).write(1, tf.ones(3)),
    }
    exec(CALLS, names)
    graph, folder = tf.get_default_graph(), Path(__file__).parent
    outputs = [output for op in graph.get_operations() for output in op.outputs if output.shape.ndims is not None]
    (folder / "ops.json").write_text(json.dumps({output.name: output.shape.as_list() for output in outputs}) + "\n")
    (folder / "ops.pb.gz").write_bytes(gzip.compress(graph.as_graph_def().SerializeToString()))


if __name__ == "__main__":
    main()
