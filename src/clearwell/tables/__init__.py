"""From a file or a DataFrame to `Samples`: one clean table, with an account of how it was read."""

from typing import TYPE_CHECKING

from clearwell.lazy import on_first_use

if TYPE_CHECKING:
    from clearwell.tables.options import ReadOptions
    from clearwell.tables.reader import Data, as_samples, headers_in, read
    from clearwell.tables.samples import Samples
    from clearwell.tables.sources import NamedFile

__all__ = ["Data", "NamedFile", "ReadOptions", "Samples", "as_samples", "headers_in", "read"]
__getattr__ = on_first_use(
    __name__,
    {
        "options": ["ReadOptions"],
        "reader": ["Data", "as_samples", "headers_in", "read"],
        "samples": ["Samples"],
        "sources": ["NamedFile"],
    },
)
