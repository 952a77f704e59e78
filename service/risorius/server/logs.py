"""Structured logs on standard error. No picture, result, key or query string goes into them."""

import json
import logging
import sys
from datetime import UTC, datetime

_logger = logging.getLogger("risorius.server")


def log(event: str, level: int = logging.INFO, *, trace: bool = False, **fields: object) -> None:
    _logger.log(level, event, exc_info=trace, extra={"fields": fields})


def configure_logs(level: str, style: str) -> None:
    as_text = style == "text" or (style == "auto" and sys.stderr.isatty())
    handler = logging.StreamHandler()
    handler.setFormatter(_Text() if as_text else _Json())
    # Libraries stay at WARNING: below it, uvicorn logs query strings and websockets logs frames.
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    _logger.setLevel(level.upper())


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "event": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info:
            entry["trace"] = self.formatException(record.exc_info)
        return json.dumps(entry, default=str)


class _Text(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        fields = (f"{name}={value}" for name, value in getattr(record, "fields", {}).items())
        start = f"{self.formatTime(record, '%H:%M:%S')} {record.levelname.lower():7}"
        return " ".join([start, record.message, *fields])
