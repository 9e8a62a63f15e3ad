"""The layers of tf.nn, and tf.image."""

from tests.differential.families.nn_torch import dims, floats, partner
from tests.differential.kit import OMIT, Code, Family, kw, need

case = Family()
BOTH = "tf.{,compat.v1.}"


def image(g, n=2, channels=None, batched=True):
    shape = [*[g.rarely(0, g.int(1, 2), 0.03)] * batched, *g.ints(n, g.rarely(1, 3), 7 - n), channels or g.int(1, 2)]
    return floats(g, g.near(shape, 0.05))


def steps(g, n, high, low=1):
    inner = g.ints(n, low - g.chance(0.02), high)
    return g.pick(inner[0], inner, [1, *inner, 1], [1, *inner, 1], g.rarely([*inner, 1, 1, 1], inner[:1], 0.2))


def padding(g, explicit=False):
    pairs = [[0, 0], g.ints(2, 0, 1), g.ints(2, 0, 1), [0, 0]]
    return g.rarely(pairs if explicit else "same", g.pick("SAME", "VALID"), 0.15 if explicit else 0.03)


@case(f"{BOTH}nn.conv{{1,2,3}}d {BOTH}nn.convolution")
def conv(g):
    n, depth = g.int(1, 3) if g.op == "convolution" else dims(g), g.int(1, 2)
    x = image(g, n, depth * g.rarely(2, 1))
    filters = partner(g, x, (*g.ints(n, 1, 3), depth, 2))
    strides, dilations = g.pick((steps(g, n, 3), OMIT), (steps(g, n, 1), steps(g, n, 2)))
    if ("v1" in g.name and n == 3) or (n == 3 and g.op == "conv3d"):
        strides, dilations = [1, *g.ints(3, 1, 2), 1], OMIT
    pad = padding(g, g.op == "conv2d")
    if g.op == "convolution":
        return g.call(x, filters, strides=kw(need(strides)), padding=kw(need(pad)), dilations=kw(dilations))
    return g.call(x, filters, strides, pad, dilations=kw(dilations))


@case("tf.nn.atrous_conv2d")
def atrous(g):
    x = image(g, 2, 2)
    return g.call(x, partner(g, x, (*g.ints(2, 1, 2), 2, 1)), g.int(1, 2), padding(g))


@case(f"{BOTH}nn.{{depthwise,separable}}_conv2d tf.compat.v1.nn.depthwise_conv2d_native")
def depthwise(g):
    x, step, multiplier = image(g, 2, 2), g.int(1, 2), g.int(1, 2)
    filters = [partner(g, x, (*g.ints(2, 1, 3), 2, multiplier))]
    filters += [partner(g, x, (1, 1, 2 * multiplier, 3))] * ("separable" in g.op)
    dilations = kw(g.ints(2, 1, 2)) if step == 1 and "native" not in g.op else OMIT
    return g.call(x, *filters, [1, step, step, 1], padding(g), dilations=dilations)


@case("tf.nn.conv{,1d,2d,3d}_transpose tf.compat.v1.nn.conv{2,3}d_transpose tf.nn.atrous_conv2d_transpose")
def transposed(g):
    n, same, atrous = dims(g), g.flag(), "atrous" in g.op
    step, kernel, target = 1 if atrous else g.int(1, 2), g.int(1, 3), g.ints(n, 3, 7 - n)
    sizes = [-(-size // step) if same else (size - kernel) // step + 1 for size in target]
    x = floats(g, g.near((2, *sizes, 2), 0.1))
    filters = partner(g, x, (*[kernel] * n, 1, 2))
    return g.call(x, filters, list(g.near([2, *target, 1], 0.15)), step, "SAME" if same else "VALID")


@case(f"{BOTH}nn.{{max,avg}}_pool tf.nn.{{max,avg}}_pool{{1,2,3}}d")
def pool(g):
    n = g.int(1, 3) if g.op.endswith("pool") and "v1" not in g.name else dims(g)
    return g.call(image(g, n), steps(g, n, 3), steps(g, n, 3), padding(g, n == 2))


@case(f"{BOTH}nn.pool")
def any_pool(g):
    n = g.int(1, 3)
    options = {"strides": kw(g.ints(n, 1, 2)), "padding": kw(need(padding(g)))}
    return g.call(
        image(g, n), g.ints(n, 1, 3), g.pick("AVG", "MAX"), **options, dilations=kw(g.rarely([2] * n, None, 0.4))
    )


case(
    "tf.nn.max_pool_with_argmax",
    lambda g: g.call(image(g), g.int(1, 3), g.int(1, 2), padding(g), include_batch_in_index=kw(g.flag())),
)


@case("tf.nn.bias_add")
def bias_add(g):
    x, first = g.tensor(dtype="number"), g.chance(0.2)
    bias = partner(g, x, x.shape[1:2] if first else x.shape[-1:], bad=0.15)
    return g.call(x, bias, data_format=need("NCHW") if first else None)


@case("tf.compat.v1.nn.{xw_plus_b,relu_layer}")
def dense(g):
    x = floats(g, g.near((2, 3)))
    return g.call(x, partner(g, x, (3, 4), bad=0.1), partner(g, x, (4,), bad=0.1))


@case("tf.nn.batch_normalization")
def batch_normalization(g):
    x = floats(g, g.shape((1, 4)))
    mean, variance, offset, scale = (partner(g, x, x.shape[-1:], "unit") for _ in range(4))
    return g.call(x, mean, variance, g.pick(offset, None), g.pick(scale, None), 0.01)


@case("tf.compat.v1.nn.fused_batch_norm")
def fused(g):
    x, training = image(g), g.flag()
    vectors = [g.tensor(g.near(x.shape[-1:], 0.04), "float32", "unit") for _ in range(2 if training else 4)]
    return g.call(x, *vectors, is_training=kw(need(training))) + ("" if training else "[0]")


case("tf.nn.l2_normalize", lambda g: g.call(floats(g, g.shape()), axis=g.axes()))
case(
    "tf.nn.local_response_normalization",
    lambda g: g.call(image(g, 2, 4), depth_radius=g.int(0, 2), bias=2.0, alpha=0.5, beta=0.75),
)
case(
    f"{BOTH}nn.embedding_lookup",
    lambda g: g.call(
        floats(g, (4, *g.shape((0, 2)))), g.indices(g.shape((0, 2)), 4, 0.2), max_norm=kw(g.rarely(1.0, None, 0.4))
    ),
)


@case(f"{BOTH}nn.dropout", values=False)
def dropout(g):
    x = floats(g, g.shape((0, 3)))
    noise = g.rarely(list(g.near([g.pick(1, size) for size in x.shape])), None, 0.5)
    return g.call(x, g.pick(0.0, 0.5, 0.5, 0.9, 1.0, 1.5), noise_shape=noise)


def picture(g, channels=None):
    return image(g, 2, channels, g.flag())


METHODS = ("bilinear", "nearest", "bicubic", "area", "lanczos3", "lanczos5", "gaussian", "mitchellcubic")


def new_size(g):
    return g.ints(g.rarely(3, 2, 0.05), g.rarely(0, 1), 7)


case(
    "tf.image.resize",
    lambda g: g.call(
        picture(g), new_size(g), method=g.pick(*METHODS), preserve_aspect_ratio=g.chance(0.3), antialias=g.flag()
    ),
)
case(
    "tf.compat.v1.image.resize_images",
    lambda g: g.call(picture(g), new_size(g), method=g.pick(0, 1, 2, *METHODS[:3]), align_corners=g.flag()),
)
case(
    "tf.compat.v1.image.resize_{bilinear,nearest_neighbor,bicubic}",
    lambda g: g.call(image(g), new_size(g), align_corners=g.flag(), half_pixel_centers=kw(g.flag())),
)
case("tf.compat.v1.image.resize_area", lambda g: g.call(image(g), new_size(g)))
case("tf.image.resize_with_crop_or_pad", lambda g: g.call(picture(g), *g.ints(2, g.rarely(0, 1), 7)))
case("tf.image.resize_with_pad", lambda g: g.call(picture(g), *g.ints(2, 1, 7), method=g.pick(*METHODS[:2])), False)
case("tf.image.crop_to_bounding_box", lambda g: g.call(picture(g), *g.ints(2, g.rarely(-1, 0), 1), *g.ints(2, 1, 3)))
case("tf.image.pad_to_bounding_box", lambda g: g.call(picture(g), *g.ints(2, g.rarely(-1, 0), 1), *g.ints(2, 5, 7)))
case("tf.image.central_crop", lambda g: g.call(picture(g), g.pick(0.0, 0.2, 0.5, 0.6, 0.875, 1.0)))
case(
    "tf.image.crop_and_resize",
    lambda g: g.call(image(g), g.tensor(g.near((3, 4)), "float32", "unit"), g.indices(g.near((3,)), 1), new_size(g)),
    values=False,
)


@case("tf.image.extract_patches tf.compat.v1.extract_image_patches")
def patches(g):
    return g.call(image(g), *([1, *g.ints(2, 1, high), 1] for high in (3, 2, 2)), padding(g))


case(
    f"{BOTH}nn.depth_to_space tf.compat.v1.depth_to_space",
    lambda g: g.call(image(g, 2, g.pick(4, 8, 6)), g.pick(1, 2, 2, 2)),
)
case(
    f"{BOTH}nn.space_to_depth tf.compat.v1.space_to_depth",
    lambda g: g.call(floats(g, g.near((1, 4, 2, 2), 0.3)), g.pick(1, 2, 2, 2)),
)
case(
    "tf.image.{flip_left_right,flip_up_down,transpose,per_image_standardization,total_variation}",
    lambda g: g.call(picture(g)),
)
case("tf.image.rot90", lambda g: g.call(picture(g), k=g.int(-2, 5)))
case("tf.image.rgb_to_grayscale", lambda g: g.call(picture(g, g.rarely(2, 3))))
case("tf.image.grayscale_to_rgb", lambda g: g.call(picture(g, g.rarely(2, 1))))
case("tf.image.{rgb_to_hsv,hsv_to_rgb}", lambda g: g.call(picture(g, g.rarely(2, 3))), values=False)
case("tf.image.adjust_{brightness,contrast}", lambda g: g.call(picture(g), 0.3))
case("tf.image.{adjust_saturation,adjust_hue,random_hue}", lambda g: g.call(picture(g, g.rarely(2, 3)), 0.3), False)
case("tf.image.random_{saturation,contrast}", lambda g: g.call(picture(g, g.rarely(2, 3)), 0.3, 0.6), values=False)
case("tf.image.random_brightness", lambda g: g.call(picture(g), 0.3), values=False)
case("tf.image.random_flip_{left_right,up_down}", lambda g: g.call(picture(g)), values=False)
case("tf.image.random_crop", lambda g: g.call(image(g, 2, 3, False), list(g.near([2, 3, 3], 0.3))), values=False)


@case("tf.image.stateless_random_{saturation,contrast,hue,brightness,flip_left_right,flip_up_down,crop}", values=False)
def stateless(g):
    amounts = {
        "saturation": (0.3, 0.6),
        "contrast": (0.3, 0.6),
        "hue": (0.3,),
        "brightness": (0.3,),
        "crop": ([2, 3, 3],),
    }
    x = image(g, 2, 3, False) if "crop" in g.op else picture(g, g.rarely(2, 3))
    return g.call(x, *amounts.get(g.op.rpartition("_")[2], ()), seed=g.rarely(OMIT, need([1, 2])))


@case("tf.image.convert_image_dtype")
def convert(g):
    source, target = (g.pick("uint8", "uint16", "float32", "float64") for _ in range(2))
    return g.call(g.tensor((2, 3), source, "unit" if "float" in source else "ramp"), Code(f"tf.{target}"))


@case("tf.image.non_max_suppression", values=False)
def suppression(g):
    boxes, scores = g.tensor(g.near((3, 4), 0.3), "float32", "unit"), g.tensor(g.near((3,), 0.3), "float32", "unit")
    return f"tf.rank({g.call(boxes, scores, 2)})"


case(
    "tf.image.adjust_gamma", lambda g: g.call(g.tensor(g.shape(3), "float32", "unit"), gamma=g.pick(-1, 0.5, 2), gain=2)
)
case("tf.image.sobel_edges", lambda g: g.call(image(g)))
case("tf.image.psnr", lambda g: g.call(x := picture(g), partner(g, x, g.rarely(x.shape[-3:], x.shape), bad=0.1), 1.0))
case(
    "tf.image.ssim", lambda g: g.call(x := picture(g), partner(g, x, x.shape, bad=0.1), 1.0, g.int(2, 4)), values=False
)


@case("tf.image.decode_{jpeg,png,image}", values=False)
def decode(g):
    """The sizes are the file's, so the rank and the channels are what can be compared."""
    encoded = Code(f"tf.io.encode_{'jpeg' if 'jpeg' in g.op else 'png'}(tf.ones([2, 2, 3], tf.uint8))")
    still = kw(need(False)) if "image" in g.op else OMIT
    return f"{g.call(encoded, channels=need(g.pick(1, 3)), expand_animations=still)}[0, 0]"


BITMAP = b"BM:\0\0\0\0\0\0\x006\0\0\0(\0\0\0\1\0\0\0\1\0\0\0\1\0\x18" + bytes(29)  # one black pixel
case.pin("tf.image.decode_bmp", f"tf.image.decode_bmp({BITMAP}, 3)[0, 0]", values=False)
case.pin("tf.nn.avg_pool", "tf.nn.avg_pool(tf.ones([1, 5, 4, 1]), [1, 5 / 2, 2.0, 1], [1, 2.0, 2, 1], 'VALID')")
case.pin(
    "tf.compat.v1.image.resize_image_with_pad",
    *(
        f"tf.compat.v1.image.resize_image_with_pad(tf.ones([4, 3, 2], tf.int32), {size})"
        for size in ("4, 5", "6, 3", "5, 5", "4, 2")
    ),
    values=False,
)
