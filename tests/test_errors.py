import pytest

from risorius.errors import MissingExtra, needs_extra


@pytest.mark.parametrize(
    ("marker", "remedy"),
    [("pyvenv.cfg", 'pip install ".[osc]"'), ("uv-receipt.toml", 'uv tool install` with ".[osc]"')],
)
def test_a_missing_extra_names_the_installer_in_use(tmp_path, monkeypatch, marker, remedy):
    (tmp_path / marker).touch()
    monkeypatch.setattr("sys.prefix", str(tmp_path))
    with pytest.raises(MissingExtra) as refusal, needs_extra("osc"):
        import no_such_library  # noqa: F401
    assert remedy in str(refusal.value) and "no_such_library" in str(refusal.value)
