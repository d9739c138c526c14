"""Artificial networks in Numba: layers, architectures, training and image sets."""

from stdpnet.ann.architecture import Architecture
from stdpnet.ann.images.imageset import ImageSet
from stdpnet.ann.images.sources import load_images
from stdpnet.ann.models import load_model
from stdpnet.ann.network import CNN
from stdpnet.ann.storage import save_model
from stdpnet.ann.tasks import compress, evaluate, train
from stdpnet.ann.training import Recipe

__all__ = [
    "CNN",
    "Architecture",
    "ImageSet",
    "Recipe",
    "compress",
    "evaluate",
    "load_images",
    "load_model",
    "save_model",
    "train",
]
