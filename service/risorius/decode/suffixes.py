"""The file names that are taken for pictures and for videos."""

PICTURE_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".bmp", ".tif", ".tiff"}
    | {".heic", ".heif", ".hif", ".avif"}
)
VIDEO_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".3gp", ".avi", ".mkv", ".webm"}
    | {".mpg", ".mpeg", ".mts", ".m2ts", ".wmv", ".flv", ".ogv", ".mxf"}
)
