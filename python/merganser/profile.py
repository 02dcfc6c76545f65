"""What one statement did."""

import html
import json
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any


class Profile(Mapping[str, Any]):
    """The fields of the JSON profile. It prints as EXPLAIN ANALYZE does, and a notebook shows it as a page."""

    def __init__(self, as_json: str, as_text: str, as_html: str) -> None:
        self._json, self._text, self._html = as_json, as_text, as_html

    def json(self) -> str:
        return self._json

    def html(self) -> str:
        """A self-contained page."""
        return self._html

    @cached_property
    def _fields(self) -> dict[str, Any]:
        return dict(json.loads(self._json))

    def __getitem__(self, name: str) -> Any:
        return self._fields[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields)

    def __len__(self) -> int:
        return len(self._fields)

    def __repr__(self) -> str:
        return self._text

    def _repr_html_(self) -> str:
        # The frame keeps the page's styles and the notebook's apart.
        style = "width:100%;height:40em;border:0;resize:vertical"
        return f'<iframe sandbox style="{style}" srcdoc="{html.escape(self._html)}"></iframe>'
