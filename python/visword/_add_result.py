"""The result of adding images to a collection."""

from dataclasses import dataclass


@dataclass(frozen=True)
class AddResult:
    #: The number of images whose names were new.
    added: int
    #: The number of images that replaced other content of the same name.
    replaced: int
    #: The number of images whose names already held the same content.
    skipped: int
    #: The number of photos in directories that could not be read. A warning names each.
    unreadable: int = 0
    #: The number of files in photo directories that are not photos.
    other_files: int = 0
