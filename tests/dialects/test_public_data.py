"""Data sets that only a download could record. The sizes are those that their libraries document."""

import pytest

from tests.support import check, findings, shapes

VISION = "import torch\nfrom torchvision import datasets, ops, transforms\n"


@pytest.mark.parametrize(
    ("make", "count", "sample"),
    [
        ("MNIST('.', transform=t)", 60000, [1, 28, 28]),
        ("FashionMNIST('.', train=False, transform=t)", 10000, [1, 28, 28]),
        ("CIFAR100('.', transform=t)", 50000, [3, 32, 32]),
    ],
)
def test_torchvision(make, count, sample):
    text = f"{VISION}t = transforms.ToTensor()\ndata = datasets.{make}\nx, n = data[0][0], torch.zeros(len(data))"
    assert shapes(text) == {"x": sample, "n": [count]}


def test_the_mnist_of_the_tutorials():
    text = """
        from tensorflow.examples.tutorials.mnist import input_data
        x, y = input_data.read_data_sets(".", one_hot=True).train.next_batch(7)
        images = input_data.read_data_sets(".", reshape=False).validation.images
    """
    assert shapes(text) == {"x": [7, 784], "y": [7, 10], "images": [5000, 28, 28, 1]}


def test_keras_s_table_of_houses():
    found = shapes("import keras\n(x, y), (test, _) = keras.datasets.boston_housing.load_data()\nx = x * 2")
    assert (found["x"], found["y"], found["test"]) == ([404, 13], [404], [102, 13])


def test_keras_s_reviews_are_lists_until_they_are_padded():
    text = """
        import keras, numpy as np
        (reviews, _), _ = keras.datasets.imdb.load_data(num_words=100)
        x = keras.utils.pad_sequences(reviews[:50], maxlen=20)
        n = np.zeros(len(reviews))
    """
    found = shapes(text)
    assert (found["x"], found["n"]) == ([50, 20], [25000])


def test_the_compiled_ops_on_boxes():
    text = f"{VISION}y = ops.roi_align(torch.ones(1, 3, 9, 9), [torch.ones(4, 4)], 2)\n"
    assert shapes(text) == {"y": [4, 3, 2, 2]}
    assert findings(check(f"{VISION}ops.nms(torch.ones(4, 4), torch.ones(5), 0.5)")) == [("sample-count", 3)]
