"""`torchvision.datasets`. Nothing is read or downloaded: samples have the shapes that the real ones have."""

from __future__ import annotations

from typing import Any, ClassVar

from tensorcli.diagnostics import Clash
from tensorcli.dialects import datasets as known
from tensorcli.dialects.convert import to_size
from tensorcli.dialects.registry import library
from tensorcli.dialects.rows import Member
from tensorcli.dialects.torch.data.collation import label_among
from tensorcli.dialects.torch.data.datasets import Dataset, count_of
from tensorcli.dialects.torch.nn.layer import bind
from tensorcli.dialects.torch.policy import POLICY
from tensorcli.dialects.torchvision.images import picture
from tensorcli.lang.protocols import call
from tensorcli.shapes import Size, less, size_text, symbol
from tensorcli.values import OpenList, Unknown, fail

_TRANSFORMS = "transform=None, target_transform=None"


class VisionDataset(Dataset):
    _complete = False
    _count: Size
    transform: Any
    target_transform: Any

    def __init__(
        self, root: object = None, transforms: object = None, transform: object = None, target_transform: object = None
    ) -> None:
        self.root, self.transform, self.target_transform = root, transform, target_transform

    def _sample(self, index: object, image: object, label: object) -> tuple[object, object]:
        position = to_size(POLICY, index, "the index")
        if less(position, self._count) is False:
            message = f"index {size_text(position)} is out of range: the data set has {size_text(self._count)} samples"
            fail("index-range", message, clash=Clash(position + 1, self._count, "at-most"), raises="IndexError")
        image = image if self.transform is None else call(self.transform, image)
        return image, label if self.target_transform is None else call(self.target_transform, label)


class _Public(VisionDataset):
    _facts: ClassVar[known.Facts]
    _names: ClassVar[str] = ""  # of its classes

    def __init__(self, /, *args: object, **kwargs: object) -> None:
        facts = self._facts
        self.__dict__.update(bind(facts.title, f"root, train=True, {_TRANSFORMS}, download=False", args, kwargs))
        unknown = isinstance(self.__dict__["train"], Unknown)
        count = symbol() if unknown else known.fixed(facts, facts.train if self.__dict__["train"] else facts.test)
        grey = len(facts.sample or ()) == 2
        self._classes = known.fixed(facts, facts.classes or 0)
        # MNIST keeps tensors, and CIFAR an array and a list.
        self.data: Any = (POLICY if grey else library("numpy").package.POLICY).to_tensor(known.samples(facts, count))
        labels = POLICY.to_tensor(known.labels(facts, [count]))
        self.targets: Any = labels if grey else OpenList(count, label_among(self._classes, count))
        self._own_targets = self.targets
        self.classes = self._names.split(", ") if self._names else [Unknown("it depends on data", str)] * self._classes
        self.class_to_idx = (
            {name: n for n, name in enumerate(self.classes)} if self._names else Unknown("it depends on data")
        )

    _count = property(lambda self: count_of(self.data))  # type: ignore[assignment]
    train_data = test_data = property(lambda self: self.data)
    train_labels = test_labels = property(lambda self: self.targets)

    def __len__(self) -> Any:
        return self._count

    def __getitem__(self, index: object) -> Any:
        height, width, channels = (known.fixed(self._facts, size) for size in (*(self._facts.sample or ()), 1)[:3])
        # A program that replaces the data or the labels may have kept only some classes.
        whole = self._count in (self._facts.train, self._facts.test) and self.targets is self._own_targets
        label = label_among(self._classes, self._count) if whole else symbol(low=0)
        return self._sample(index, picture(height, width, channels), label)


class ImageFolder(VisionDataset):
    def __init__(self, /, *args: object, **kwargs: object) -> None:
        signature = f"root, {_TRANSFORMS}, loader=None, is_valid_file=None, allow_empty=False"
        self.__dict__.update(bind("ImageFolder", signature, args, kwargs))
        self._count, name = symbol(), Unknown("the folder is not read", str)
        self.classes, self.class_to_idx = OpenList(symbol(), name), Unknown("the folder is not read")
        self.samples = self.imgs = OpenList(self._count, (name, symbol(low=0)))
        self.targets = OpenList(self._count, symbol(low=0))

    def __len__(self) -> Any:
        return self._count

    def __getitem__(self, index: object) -> Any:
        loader = self.__dict__["loader"]
        image = (
            picture(symbol(), symbol(), 3) if loader is None else call(loader, Unknown("the folder is not read", str))
        )
        return self._sample(index, image, symbol(low=0))


_DIGITS = "zero one two three four five six seven eight nine"
_PUBLIC = {
    "MNIST": (known.MNIST, ", ".join(f"{n} - {name}" for n, name in enumerate(_DIGITS.split()))),
    "KMNIST": (known.MNIST._replace(title="KMNIST"), "o, ki, su, tsu, na, ha, ma, ya, re, wo"),
    "FashionMNIST": (
        known.FASHION_MNIST,
        "T-shirt/top, Trouser, Pullover, Dress, Coat, Sandal, Shirt, Sneaker, Bag, Ankle boot",
    ),
    "CIFAR10": (known.CIFAR10, "airplane, automobile, bird, cat, deer, dog, frog, horse, ship, truck"),
    "CIFAR100": (known.CIFAR100, ""),
}

ROWS = [
    *(
        Member(f"datasets.{name}", type(name, (_Public,), {"_facts": facts, "_names": names}))
        for name, (facts, names) in _PUBLIC.items()
    ),
    Member("datasets.ImageFolder datasets.folder.ImageFolder", ImageFolder),
    Member("datasets.VisionDataset datasets.vision.VisionDataset", VisionDataset),
]
