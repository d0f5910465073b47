"""Methods written to their papers, on the libraries of the `papers` extra."""

from collections.abc import Iterator
from contextlib import contextmanager

from penstream.protocols.errors import PenstreamError


@contextmanager
def papers_extra() -> Iterator[None]:
    """Goes around an import of scikit-learn, scikit-image, PyWavelets or hmmlearn."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise PenstreamError(
            f"this method needs {error.name}, which comes with: pip install 'penstream[papers]'"
        ) from error
