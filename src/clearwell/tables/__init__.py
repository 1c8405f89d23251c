"""From a file or a DataFrame to `Samples`: one clean table, with an account of how it was read."""

from clearwell.tables.options import ReadOptions
from clearwell.tables.reader import Data, as_samples, headers_in, read
from clearwell.tables.samples import Samples
from clearwell.tables.sources import NamedFile

__all__ = ["Data", "NamedFile", "ReadOptions", "Samples", "as_samples", "headers_in", "read"]
