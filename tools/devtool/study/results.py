"""The results file. Each measurement is saved as it is made, and not made again."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from devtool.process import DevError, say

FORMAT_VERSION = 1
Record = dict[str, Any]


class Results:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._parts: dict[str, list[Record]] = {}
        if not path.exists():
            return
        try:
            document = json.loads(path.read_text())
            version, self._parts = document["version"], document["parts"]
        except (ValueError, KeyError, TypeError) as error:
            raise DevError(f"{path} is not a study's results file: {error}") from error
        if version != FORMAT_VERSION:
            raise DevError(f"{path} has format version {version}, and this program reads {FORMAT_VERSION}")

    def of(self, part: str) -> list[Record]:
        """Each record has what was measured as `point`, and the outcome as `result`."""
        return self._parts.get(part, [])

    def ensure(self, part: str, point: Record, measure: Callable[[], Record]) -> Record:
        records = self._parts.setdefault(part, [])
        known = next((record for record in records if record["point"] == point), None)
        if known is None:
            say(f"{part}: {' '.join(f'{name}={value}' for name, value in point.items())}")
            known = {"point": point, "result": measure()}
            records.append(known)
            self._save()
        result: Record = known["result"]
        return result

    def _save(self) -> None:
        def lines(records: list[Record]) -> str:
            return ",\n".join(json.dumps(record, separators=(",", ":")) for record in records)

        parts = ",\n".join(f"{json.dumps(part)}: [\n{lines(records)}\n]" for part, records in self._parts.items())
        self._path.parent.mkdir(parents=True, exist_ok=True)
        draft = self._path.with_suffix(".draft")
        draft.write_text(f'{{"version": {FORMAT_VERSION}, "parts": {{\n{parts}\n}}}}\n')
        draft.replace(self._path)
