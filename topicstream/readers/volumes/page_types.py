"""The types of a volume's pages, and the choice of some of them."""

from collections.abc import Collection
from functools import partial

import numpy as np

from topicstream.readers.volumes.volume import Page, PageFilter, Volume


def page_types(volume: Volume) -> list[str]:
    from topicstream.readers.volumes.tallies import stacked  # posts need neither numba nor scipy
    from topicstream.text.page_types import name_pages, tokens_of

    pages = volume.pages
    has_text = any(page.text is not None for page in pages)
    return name_pages(
        tokens_of([page.text or "" for page in pages]) if has_text else stacked([page.words for page in pages]),
        stacked([page.line_starts for page in pages]),
        stacked([page.line_ends for page in pages]),
        np.array([page.lines for page in pages]),
    )


def keeping(types: Collection[str]) -> PageFilter | None:
    """The filter for ReadSettings' `page_types`."""
    return partial(_of_types, types) if types else None


def _of_types(types: Collection[str], volume: Volume) -> list[Page]:
    return [page for page, found in zip(volume.pages, page_types(volume), strict=True) if found in types]
