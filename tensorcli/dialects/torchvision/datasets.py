"""`torchvision.datasets`. Nothing is read or downloaded: samples have the shapes that the real ones have."""

from __future__ import annotations

from typing import Any, ClassVar

from tensorcli.binding import datasets as known
from tensorcli.binding.convert import to_shape, to_size
from tensorcli.binding.registry import library
from tensorcli.binding.rows import Member, Routine
from tensorcli.diagnostics import Clash
from tensorcli.dialects.torch.data.collation import label_among
from tensorcli.dialects.torch.data.datasets import Dataset, count_of
from tensorcli.dialects.torch.nn.layer import bind
from tensorcli.dialects.torch.nn.weights import blank
from tensorcli.dialects.torch.policy import POLICY
from tensorcli.dialects.torchvision.images import picture
from tensorcli.lang.protocols import call
from tensorcli.shapes import Size, less, made, size_text, symbol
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
        if transforms is not None:
            self.transforms = transforms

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

    _count = property(lambda self: count_of(self.data))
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


def _read_image(path: object) -> object:
    """An RGB image of a size that the file decides."""
    return picture(symbol(), symbol(), 3)


class _Folder(VisionDataset):
    """Images whose number, and perhaps whose sizes and classes, the files decide."""

    _signature: ClassVar[str] = f"root, {_TRANSFORMS}, loader=None, is_valid_file=None, allow_empty=False"
    _image: tuple[int, ...] = ()  # its height, width and channels, where all images have the same
    _class_count: int | None = None
    _counts: ClassVar[dict[object, int]] = {}  # by `split` or `train`

    def __init__(self, /, *args: object, **kwargs: object) -> None:
        given = bind(type(self).__name__, self._signature, args, kwargs)
        self.__dict__.update(given)
        if "loader" in given and given["loader"] is None:
            self.loader = _read_image
        count, name = self._counts.get(given.get("split", given.get("train"))), Unknown("the folder is not read", str)
        self._count = symbol() if count is None else self._fixed(count)
        self.classes = OpenList(symbol() if self._class_count is None else self._fixed(self._class_count), name)
        self.class_to_idx = Unknown("the folder is not read")
        self.samples = self.imgs = OpenList(self._count, (name, self._label()))
        self.targets = self.labels = OpenList(self._count, self._label())

    def _fixed(self, size: int) -> int:
        return made(size, "data", name=type(self).__name__)

    def _label(self) -> object:
        plain = self.__dict__.get("target_type", self.__dict__.get("target_types", "category")) == "category"
        if not plain or self.__dict__.get("split") in ("unlabeled", "train+unlabeled"):
            return Unknown("the labels are not read", int if plain else None)
        return symbol(low=0) if self._class_count is None else label_among(self.classes._count, self._count)

    def __len__(self) -> Any:
        return self._count

    def __getitem__(self, index: object) -> Any:
        loader = self.__dict__.get("loader")
        if loader not in (None, _read_image):
            return self._sample(index, call(loader, Unknown("the folder is not read", str)), self._label())
        image = picture(*map(self._fixed, self._image)) if self._image else picture(symbol(), symbol(), 3)
        return self._sample(index, image, self._label())


class FakeData(_Folder):
    _signature = f"size=1000, image_size=(3, 224, 224), num_classes=10, {_TRANSFORMS}, random_offset=0"

    def __init__(self, /, *args: object, **kwargs: object) -> None:
        super().__init__(*args, **kwargs)
        self._count = to_size(POLICY, self.__dict__["size"], "size")

    def __getitem__(self, index: object) -> Any:
        channels, height, width = to_shape(POLICY, self.__dict__["image_size"], "image_size")
        label = label_among(to_size(POLICY, self.__dict__["num_classes"], "num_classes"), self._count)
        return self._sample(index, picture(height, width, channels), label)


class EMNIST(_Folder):
    _signature = f"root, split, train=True, {_TRANSFORMS}, download=False"
    _image = (28, 28, 1)


class CelebA(_Folder):
    _signature = f"root, split='train', target_type='attr', {_TRANSFORMS}, download=False"
    _image = (218, 178, 3)
    _counts: ClassVar[dict[object, int]] = {"train": 162_770, "valid": 19_867, "test": 19_962, "all": 202_599}

    def _label(self) -> object:
        return blank((self._fixed(40),), "int64") if self.__dict__["target_type"] == "attr" else super()._label()


_SPLIT = f"root, split='train', {_TRANSFORMS}, download=False"
_FOLDERS: dict[str, tuple[str, tuple[int, ...], int | None, dict[object, int]]] = {
    "ImageFolder": (_Folder._signature, (), None, {}),
    "DatasetFolder": (f"root, loader, extensions=None, {_TRANSFORMS}, is_valid_file=None", (), None, {}),
    "ImageNet": (f"root, split='train', {_TRANSFORMS}, loader=None", (), 1000, {"train": 1_281_167, "val": 50_000}),
    "SVHN": (_SPLIT, (32, 32, 3), 10, {"train": 73_257, "test": 26_032, "extra": 531_131}),
    "STL10": (_SPLIT.replace("n', ", "n', folds=None, "), (96, 96, 3), 10, {"train": 5_000, "test": 8_000}),
    "USPS": (f"root, train=True, {_TRANSFORMS}, download=False", (16, 16, 1), 10, {True: 7_291, False: 2_007}),
    "EuroSAT": (f"root, {_TRANSFORMS}, download=False", (64, 64, 3), 10, {None: 27_000}),
    "Food101": (_SPLIT, (), 101, {"train": 75_750, "test": 25_250}),
    "Flowers102": (_SPLIT, (), 102, {"train": 1_020, "val": 1_020, "test": 6_149}),
    "StanfordCars": (_SPLIT, (), None, {}),
    "Imagenette": (f"root, split='train', size='full', download=False, {_TRANSFORMS}", (), 10, {}),
    "GTSRB": (_SPLIT, (), 43, {}),
    "Omniglot": (f"root, background=True, {_TRANSFORMS}, download=False", (105, 105, 1), None, {}),
    "LSUN": (f"root, classes='train', {_TRANSFORMS}", (), None, {}),
    "OxfordIIITPet": (f"root, split='trainval', target_types='category', {_TRANSFORMS}, download=False", (), 37, {}),
}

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
    *(
        Member(
            f"datasets.{name}" + f" datasets.folder.{name}" * name.endswith("Folder"),
            type(name, (_Folder,), dict(zip(("_signature", "_image", "_class_count", "_counts"), facts))),
        )
        for name, facts in _FOLDERS.items()
    ),
    *(Member(f"datasets.{kind.__name__}", kind) for kind in (FakeData, EMNIST, CelebA)),
    Routine("datasets.folder.default_loader datasets.folder.pil_loader", _read_image),
    Member("datasets.VisionDataset datasets.vision.VisionDataset", VisionDataset),
]
