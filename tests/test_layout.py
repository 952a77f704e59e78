import ast
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_no_two_public_classes_share_a_name():
    files = [
        p for top in ("service", "model_store", "training") for p in (ROOT / top).rglob("*.py")
    ]
    statements = (node for path in files for node in ast.parse(path.read_bytes()).body)
    names = Counter(node.name for node in statements if isinstance(node, ast.ClassDef))
    assert "Analyzer" in names
    assert [name for name, count in names.items() if count > 1 and name[0] != "_"] == []
