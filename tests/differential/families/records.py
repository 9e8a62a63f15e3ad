"""TensorFlow's texts, records and sequence labels. tensorcli gives their shapes and no values."""

from tests.differential.kit import Code, Family, kw, need

case = Family()


def texts(g, text="a b", rank=(0, 2)):
    return Code(f"tf.fill({list(g.shape(rank, empty=False))}, {text!r})")


def rank_of(source):
    """For a result with a size that only the data could tell."""
    return f"tf.rank({source})"


def features(g):
    shape = list(g.shape((0, 2), empty=False))
    return Code(f"{{'a': tf.io.FixedLenFeature({shape}, tf.float32, np.zeros({shape}, 'float32'))}}")


def scores(g):
    """Logits of [time, batch, classes], and the sequences' lengths."""
    batch = g.int(1, 3)
    return g.tensor(g.rarely((4, batch), (4, batch, 3)), "float32"), [4] * g.rarely(batch + 1, batch)


def labels(batch):
    return Code(f"tf.sparse.from_dense(tf.ones([{batch}, 1], tf.int32))")


def shapes_of(names):
    return case(names, values=False)


@shapes_of("tf.nn.ctc_loss tf.compat.v1.nn.ctc_loss")
def ctc_loss(g):
    logits, lengths = scores(g)
    if "v1" in g.name:
        return g.call(labels(len(lengths)), logits, lengths)
    return g.call(labels(len(lengths)), logits, None, lengths, blank_index=need(kw(-1)))


shapes_of("tf.nn.ctc_{greedy,beam_search}_decoder")(lambda g: f"{g.call(*scores(g))}[1]")
case("tf.edit_distance", lambda g: rank_of(g.call(*[labels(g.int(1, 3))] * 2)))

shapes_of("tf.io.parse_example")(lambda g: f"{g.call(texts(g, ''), features(g))}['a']")
shapes_of("tf.io.parse_single_example")(lambda g: f"{g.call(g.rarely(['', ''], ''), features(g))}['a']")
shapes_of("tf.io.parse_single_sequence_example")(lambda g: f"{g.call('', features(g))}[0]['a']")
shapes_of("tf.io.decode_csv")(lambda g: g.call(texts(g, "1,2"), [g.pick(0, 0.5, ""), g.pick(0, 0.5)]))
shapes_of("tf.io.encode_{png,jpeg}")(lambda g: g.call(g.tensor(g.pick((2, 2), (2, 3, 1), (2, 2, 3)), "uint8")))
case("tf.io.decode_raw", lambda g: rank_of(g.call(texts(g, "abcd"), g.dtype_arg(g.pick("uint8", "int32")))))
case("tf.io.matching_files", lambda g: rank_of(g.call(f"no-such-file-{g.int(0, 9)}*")))
case.pin("tf.io.read_file", "tf.io.read_file(['a', 'b'])")

case("tf.strings.split", lambda g: g.call(g.pick("a b", " a,b  c", "é"), sep=g.pick(",", " ")))
case("tf.strings.unicode_split", lambda g: g.call(g.pick("a b", "é!"), "UTF-8"))
case("tf.compat.v1.string_split", lambda g: rank_of(g.call(texts(g))))
shapes_of("tf.strings.reduce_join")(
    lambda g: g.call(texts(g, rank=2), axis=g.axis(2), keepdims=kw(g.flag()), separator=kw("-"))
)
shapes_of("tf.strings.to_hash_bucket")(lambda g: g.call(g.rarely(3, texts(g)), 5))
shapes_of("tf.strings.regex_full_match")(lambda g: g.call(g.rarely(3, texts(g)), "a.*"))
