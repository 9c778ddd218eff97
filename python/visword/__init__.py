"""Visual vocabularies, exact nearest words, image search and agglomerative clustering.

`Vocabulary`, `Collection` and `linkage` compute in this process, and `Client` calls a service.
`visword.sklearn` has estimators for scikit-learn.
"""

from . import _native
from ._add_result import AddResult
from ._client import Client
from ._collection import Collection
from ._features import features
from ._http import ServiceError
from ._linkage import linkage
from ._matches import Match
from ._remote_collection import RemoteCollection
from ._remote_vocabulary import RemoteVocabulary
from ._vocabulary import Vocabulary
from ._warnings import ViswordWarning

__version__: str = _native.VERSION
__all__ = [
    "AddResult",
    "Client",
    "Collection",
    "Match",
    "RemoteCollection",
    "RemoteVocabulary",
    "ServiceError",
    "ViswordWarning",
    "Vocabulary",
    "configure",
    "features",
    "linkage",
]


def configure(*, threads: int | None = None, memory_limit: int | str | None = None) -> None:
    """Sets the threads and the memory (in bytes, or as "4GiB") that each later call may take.

    What is left out comes from VISWORD_THREADS and VISWORD_MEMORY_LIMIT, or else is all there is.
    """
    _native.configure(*(None if it is None else str(it) for it in (threads, memory_limit)))
